"""Runs a dag.json locally. Never imports the compiler."""
