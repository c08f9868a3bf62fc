"""From named arrays to curves, for `scale`."""
