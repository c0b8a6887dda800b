"""Many repairs at once: from a manifest or a benchmark, in local processes or on a Dask cluster."""
