from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from django.db import models


class Colour(models.TextChoices):
    RED = "red", "Bright red"


with DAG("member_of_django_choices") as dag:
    BashOperator(task_id="paint", bash_command=f"echo {Colour.RED}")
