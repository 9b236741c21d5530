"""Views of diagnostics, one to a file."""
