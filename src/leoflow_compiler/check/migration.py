"""The rules whose warnings `leoflow fix` lists: those on what worked in Airflow 2."""

_ONLY_IN_AIRFLOW_3 = ("database-in-task", "no-logical-date", "xcom-without-task-ids")


def is_about_migration(rule_id: str) -> bool:
    return rule_id.startswith("airflow2-") or rule_id in _ONLY_IN_AIRFLOW_3
