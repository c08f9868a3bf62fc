"""From named arrays to samples, for `import`."""
