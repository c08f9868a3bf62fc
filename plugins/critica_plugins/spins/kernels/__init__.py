"""The numba kernels. Each update is written once, for any model on any lattice."""
