"""Says which of the numbers that a reader found are sizes, controls, sites and values."""
