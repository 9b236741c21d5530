import io

import pandas as pd
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

buf = io.StringIO()
pd.DataFrame({"a": [1]}).to_csv(buf, index=False)
with DAG("buffer_filled_by_a_library"):
    BashOperator(task_id="t", bash_command="echo '" + buf.getvalue() + "'")
