"""The defaults that the command line and the Python functions share."""

DEFAULT_CHAINS, DEFAULT_DRAWS = 8, 100
DEFAULT_REDUCERS = "pca,svd,mds"
DEFAULT_CLASSIFIER = "pooled"
DEFAULT_ESTIMATOR = "collapse"
DEFAULT_PRECISION = 1.5e-4
DEFAULT_BUDGET_SECONDS = 100.0
STARTING_SIZES = 4  # Of those that a model suggests.
