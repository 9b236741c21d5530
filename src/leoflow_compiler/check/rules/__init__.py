"""Rules about one DAG or one file. Each module holds a `RULE` and is named after its id."""
