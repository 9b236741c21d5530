"""A project's settings, its declared packages and its DAG files."""
