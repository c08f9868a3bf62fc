"""Statistics on NumPy arrays. Public: plugins may import these modules."""
