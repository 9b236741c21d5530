from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, task, task_group
from airflow.sdk.exceptions import AirflowSkipException
from outcomes import step


@task
def give(value):
    return value


@task
def add(x, y=0):
    return x + y


@task
def gather(values):
    return list(values)


def named(function, task_id, **options):
    return function.override(task_id=task_id, **options)


def skip_odd(number):
    if number % 2:
        raise AirflowSkipException
    return number


with DAG("mapping"):
    numbers, letters = named(give, "numbers")([1, 2, 3]), named(give, "letters")(["a", "b"])
    product = named(add, "product").expand(x=numbers, y=[10, 20])
    named(gather, "all_products")(product)
    named(add, "chained").expand(x=named(add, "literal").partial(y=1).expand(x=[5, 6]))
    named(add, "kwargs").expand_kwargs(named(give, "dicts")([{"x": 1}, {"x": 2, "y": 3}]))
    named(give, "items").expand(value=named(give, "table")({"k": 1}).map(lambda item: list(item)))
    named(give, "mapped").expand(value=numbers.map(skip_odd))
    named(gather, "zipped").expand(values=numbers.zip(letters))
    named(gather, "filled").expand(values=numbers.zip(letters, fillvalue="-"))
    named(give, "joined").expand(value=numbers.concat(letters))
    BashOperator.partial(task_id="bash").expand(bash_command=["echo one", "echo {{ ds }}"])

with DAG("mapping_edges"):
    nothing = named(give, "empty_result").expand(value=named(give, "nothing")([]))
    named(gather, "after_empty")(nothing)
    named(gather, "despite_empty", trigger_rule="none_failed")(named(give, "no_items").expand(value=[]))
    named(give, "of_failed").expand(value=named(step, "broken")("fail"))
    named(give, "of_skipped").expand(value=named(step, "skipped")("skip"))
    named(give, "of_none").expand(value=named(give, "none")(None))
    named(give, "of_text").expand(value=named(give, "text")("abc"))
    named(give, "of_too_many").expand(value=named(give, "too_many")(list(range(1025))))
    mixed = named(step, "mixed").expand(outcome=["ok", "fail"])
    mixed >> [EmptyOperator(task_id="strict"), EmptyOperator(task_id="any", trigger_rule="one_success")]

with DAG("mapped_groups"):

    @task_group
    def each(number, outcome):
        first = add(number, 1)
        step(outcome) >> (second := add(first, 10))
        return second

    rows = give([{"number": 1, "outcome": "ok"}, {"number": 2, "outcome": "skip"}])
    named(gather, "results", trigger_rule="none_failed")(each.expand_kwargs(rows))

    @task_group
    def routed(side):
        @task.branch
        def route(side):
            return f"routed.{side}"

        route(side) >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]

    routed.expand(side=["left", "right"])

with DAG("rules_in_mapped_groups"):

    @task_group
    def judged(outcome):
        work = step(outcome)
        for rule in ("none_failed_min_one_success", "one_success", "one_failed", "one_done", "none_failed"):
            work >> EmptyOperator(task_id=rule, trigger_rule=rule)

    judged.override(group_id="mixed").expand(outcome=["ok", "fail"])
    judged.override(group_id="skips").expand(outcome=["skip", "skip"])
