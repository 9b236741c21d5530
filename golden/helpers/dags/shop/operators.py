from airflow.sdk import BaseOperator


class CountOperator(BaseOperator):
    template_fields = ("table",)

    def __init__(self, *, table, **kwargs):
        super().__init__(**kwargs)
        self.table = table

    def execute(self, context):
        return len(self.table)
