"""Keeps secrets out of artifacts, messages and diffs."""
