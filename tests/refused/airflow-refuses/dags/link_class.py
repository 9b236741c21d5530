from airflow.sdk import DAG, BaseOperator, BaseOperatorLink


class Console(BaseOperatorLink):
    name = "console"

    def get_link(self, operator, *, ti_key):
        return "https://example.com"


class Job(BaseOperator):
    operator_extra_links = (Console,)


with DAG("link_class"):
    Job(task_id="a")
