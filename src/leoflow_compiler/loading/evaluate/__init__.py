"""Runs the top level of a DAG file against the shim, and turns what it built into the model."""
