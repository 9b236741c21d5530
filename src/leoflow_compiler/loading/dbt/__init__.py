"""What is known of a dbt project without running dbt."""
