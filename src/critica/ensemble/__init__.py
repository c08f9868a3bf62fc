"""Ensembles: the schema, the zarr store and the readers of users' files."""
