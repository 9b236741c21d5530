"""The arguments of BaseOperator, in the groups that are treated alike."""

CALLBACKS = tuple(f"on_{event}_callback" for event in ("execute", "failure", "success", "retry", "skipped"))
# Airflow turns each of these into a list of its own.
LISTS = (*CALLBACKS, "inlets", "outlets")
DOCS = ("doc", "doc_md", "doc_json", "doc_yaml", "doc_rst")
# The artifact has a field for each, so they aren't among a task's `args`.
TASK_FIELDS = ("trigger_rule", "retries", "retry_delay", "execution_timeout", "pool", "pool_slots")
# They place the task, and aren't among its `args` either.
PLACEMENT = ("task_id", "dag", "task_group", "params", "default_args")
# Attributes that mark a task as a setup or a teardown.
SETUP_FLAGS = ("is_setup", "is_teardown", "on_failure_fail_dagrun")
