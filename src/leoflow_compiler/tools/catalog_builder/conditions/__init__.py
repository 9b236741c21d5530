"""Extracts the conditions under which a constructor raises, as terms over its arguments."""
