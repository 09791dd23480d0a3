"""Spark only distributes: executors run the same DuckDB and NumPy code as one machine."""
