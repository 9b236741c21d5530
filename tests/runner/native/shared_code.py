from airflow.sdk import Variable

SCALE = 3


def scaled(number):
    return number * SCALE


def zone():
    return Variable.get("zone", deserialize_json=True)["name"]


def reach_for_a_hook():
    from airflow.providers.http.hooks.http import HttpHook

    return HttpHook(http_conn_id="api").http_conn_id
