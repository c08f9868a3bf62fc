"""From samples or tables to curves, and from curves to the limit of large size."""
