"""Loads a DAG file against the shim, and captures what it built."""
