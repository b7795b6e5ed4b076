"""Where flows run: the private server, threads or Dask, and progress."""
