"""What every other folder of the runner builds on: records, settings, the database and early checks."""
