"""Every trigger rule, below every pair of outcomes."""

import itertools

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TriggerRule
from outcomes import make

with DAG("trigger_rules"):
    above = {outcome: make(outcome, outcome) for outcome in ("ok", "fail", "skip")}
    above["blocked"] = above["fail"] >> make("blocked")
    pairs = [(name,) for name in above] + list(itertools.combinations(above, 2))
    for rule in sorted(TriggerRule):
        for pair in pairs:
            # In Airflow, whichever of these two is noticed first decides.
            if (rule, pair) == ("all_success", ("skip", "blocked")):
                continue
            below = EmptyOperator(task_id="-".join([rule.value, *pair]), trigger_rule=rule)
            [above[name] for name in pair] >> below
