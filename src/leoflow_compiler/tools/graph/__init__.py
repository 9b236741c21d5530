"""Draws a DAG. `picture` says what to draw, and each format is a view of it."""
