from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task, task_group


def shout(name):
    return name.upper()


@task
def regions():
    return ["eu", "us"]


@task
def show(value, prefix=""):
    print(prefix, value)


@task_group
def each(region):
    show(region)


with DAG("mapping"):
    names = regions()
    BashOperator.partial(task_id="literal", retries=1).expand(bash_command=["echo eu", "echo us"])
    BashOperator.partial(task_id="by_dicts").expand_kwargs([{"bash_command": "env", "env": {"A": "1"}}])
    show.override(task_id="mapped").partial(prefix=">").expand(value=names.map(shout))
    show.override(task_id="zipped").expand(value=names.zip(names, fillvalue=None))
    show.override(task_id="joined").expand(value=names.concat(names))
    each.expand(region=names)
