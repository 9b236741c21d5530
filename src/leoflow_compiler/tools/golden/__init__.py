"""Writes artifacts to their folder, and compares them with what is there."""
