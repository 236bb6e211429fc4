"""Where one model is fitted to one fold: here, in workers, or on Dask."""
