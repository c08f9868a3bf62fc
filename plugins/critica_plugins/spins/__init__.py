"""Built-in spins."""
