"""One module for each table of timings."""
