"""What a project declares, and what that makes available to its DAGs."""
