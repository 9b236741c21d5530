"""Chooses between the native and the generic path, and starts their processes."""
