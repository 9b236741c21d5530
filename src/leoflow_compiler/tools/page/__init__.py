"""The page that `graph --format html` and `diff --format html` write."""
