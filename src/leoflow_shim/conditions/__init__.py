"""Evaluates and explains the conditions under which, by the catalog, a constructor raises."""
