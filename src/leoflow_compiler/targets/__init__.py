"""The formats that a DAG can be written in."""
