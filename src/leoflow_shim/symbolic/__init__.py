"""Run-time values, and the sources that they come from."""
