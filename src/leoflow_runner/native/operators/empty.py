from leoflow_runner.native.operators import Operator

OPERATOR = Operator(["airflow.providers.standard.operators.empty.EmptyOperator"])
