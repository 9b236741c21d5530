"""What changed between two sets of DAGs: a list of typed changes, and a view of it for each format."""
