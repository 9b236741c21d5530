"""The DAG that the snippets of the rules about one sensor share."""


def file_sensor(arguments: str, schedule: str = "None") -> str:
    imports = "from datetime import timedelta\n\n" if "timedelta" in arguments else ""
    return (
        f"{imports}from airflow.providers.standard.sensors.filesystem import FileSensor\n"
        "from airflow.sdk import DAG\n\n"
        f'with DAG("orders", schedule={schedule}):\n'
        f'    FileSensor(task_id="wait", filepath="orders.csv"{arguments and ", "}{arguments})\n'
    )
