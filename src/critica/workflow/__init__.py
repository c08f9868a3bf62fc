"""The verbs. Each builds dask graphs and returns a result; none prints."""
