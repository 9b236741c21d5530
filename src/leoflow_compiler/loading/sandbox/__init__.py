"""Runs project code in a process that the kernel confines, and takes back only data."""
