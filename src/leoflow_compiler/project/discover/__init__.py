"""Which files to compile, the project of each, and where it imports from."""
