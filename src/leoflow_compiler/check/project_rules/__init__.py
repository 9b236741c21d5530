"""Rules that look across DAGs. Each module holds a `RULE` and is named after its id.

The command's own process loads these on every run, so they import the model only for type checking.
"""
