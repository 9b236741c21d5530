"""What the test asks of Airflow, through the API that its UI uses."""

import requests

from cluster.services import PATIENCE


class Api:
    def __init__(self, cluster):
        self.cluster = cluster
        self.session = requests.Session()
        # A proxy from the environment would take the requests off loopback.
        self.session.trust_env = False
        # The server closes idle connections, which could race with a request.
        self.session.headers["Connection"] = "close"

    def log_in(self):
        """False until the server listens."""
        try:
            response = self.session.get(f"{self.cluster.url}/auth/token", timeout=PATIENCE)
        except requests.ConnectionError:
            return False
        self.session.headers["Authorization"] = f"Bearer {response.json()['access_token']}"
        return True

    def call(self, method, path, body=None):
        url = f"{self.cluster.url}/api/v2/{path}"
        response = self.session.request(method, url, json=body, timeout=PATIENCE)
        assert response.ok, response.text
        return response.json()

    def get(self, path):
        return self.call("GET", path)

    def dag_ids(self):
        assert self.get("importErrors")["import_errors"] == []
        return {dag["dag_id"] for dag in self.get("dags")["dags"]}

    def operators(self, dag_id):
        assert self.get("importErrors")["import_errors"] == []
        return {task["task_id"]: task["operator_name"] for task in self.get(f"dags/{dag_id}/tasks")["tasks"]}

    def instances(self, dag_id):
        """The task instances of all runs. None may have failed."""
        instances = self.get(f"dags/{dag_id}/dagRuns/~/taskInstances?order_by=map_index")["task_instances"]
        for instance in instances:
            assert instance["state"] != "failed", self._log_of(instance)
        return instances

    def state(self, dag_id, task_id):
        for instance in self.instances(dag_id):
            if instance["task_id"] == task_id:
                return instance["state"]
        return None

    def successful_runs(self, dag_id):
        """Oldest first."""
        self.instances(dag_id)
        return self.get(f"dags/{dag_id}/dagRuns?state=success&order_by=id")["dag_runs"]

    def result(self, run, task_id, map_index=-1):
        instance = f"dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}/taskInstances/{task_id}"
        return self.get(f"{instance}/xcomEntries/return_value?map_index={map_index}")["value"]

    def _log_of(self, instance):
        logs = self.cluster.home / "logs" / f"dag_id={instance['dag_id']}"
        texts = [path.read_text() for path in logs.glob(f"*/task_id={instance['task_id']}/**/*.log")]
        return f"{instance['task_id']} failed; the logs are in {self.cluster.home}\n{''.join(texts)}"
