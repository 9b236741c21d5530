"""Runs the installed packages that `real_imports` lists against the shim."""
