"""What the project's rewritten code calls, so that nothing unknown passes for known."""
