"""Step 2 of the iterative proposal: a classifier narrows the bracket at one size."""
