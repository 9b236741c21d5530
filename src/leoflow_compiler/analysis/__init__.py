"""What can be worked out from a loaded DAG, for the rules and the targets."""
