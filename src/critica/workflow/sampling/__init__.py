"""From a request to samples in a store: plan the tasks, draw, check and write."""
