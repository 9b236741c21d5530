from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from pydantic import BaseModel, ValidationError


class T(BaseModel):
    name: str
    n: int


good = []
for c in [{"name": "a", "n": 1}, {"name": "b", "n": "x"}]:
    try:
        T(**c)
    except ValidationError:
        continue
    good.append(c["name"])
with DAG("invalid_model"):
    for g in good:
        EmptyOperator(task_id=g)
