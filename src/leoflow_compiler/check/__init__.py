"""Rules, one to a file, and what runs them."""
