"""The processes of an Airflow cluster on loopback."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
import time

import psutil

# Seconds that anything may take. It is generous because other tests share the machine.
PATIENCE = 600
WORKERS = ("worker_a", "worker_b")
SETTINGS = {
    "core": {
        "executor": "CeleryExecutor",
        # The default asks DNS.
        "hostname_callable": "socket.gethostname",
        "simple_auth_manager_all_admins": True,
        "min_serialized_dag_update_interval": 0,
        "dagbag_import_timeout": PATIENCE,
        "task_success_overtime": PATIENCE,
    },
    "api": {"host": "127.0.0.1", "workers": 1},
    "celery": {
        # With one slot each, two tasks that run at once are on different workers.
        "worker_concurrency": 1,
        "sync_parallelism": 1,
        "operation_timeout": PATIENCE,
        "extra_celery_config": json.dumps({"worker_proc_alive_timeout": PATIENCE}),
    },
    "scheduler": {
        # How long a killed worker goes unnoticed. Tasks send a heartbeat every five seconds.
        "task_instance_heartbeat_timeout": 40,
        "task_instance_heartbeat_timeout_detection_interval": 2,
        "scheduler_health_check_threshold": PATIENCE,
    },
    "dag_processor": {
        "parsing_processes": 1,
        "dag_file_processor_timeout": PATIENCE,
        "stale_dag_threshold": PATIENCE,
        "stale_bundle_cleanup_interval": 0,
    },
    "triggerer": {"triggerer_health_check_threshold": PATIENCE, "runner_health_check_threshold": PATIENCE},
    "workers": {"execution_api_timeout": PATIENCE},
    "logging": {"colored_console_log": False},
    "metrics": {"otel_on": False, "statsd_on": False},
    "traces": {"otel_on": False},
    "openlineage": {"disabled": True},
}


class Cluster:
    """Starts, watches and kills the services. Each leads a session, which holds all that it starts."""

    def __init__(self, python, environment, home, ports):
        postgres_port, self.redis_port, api_port = ports
        self.python = python
        self.home = home
        self.dags = home / "dags"
        self.gates = home / "gates"
        self.url = f"http://127.0.0.1:{api_port}"
        self.services = {}
        self.gates.mkdir()

        database = f"shop:fake-password@127.0.0.1:{postgres_port}/postgres"
        self.environment = environment | {
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__API__PORT": str(api_port),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(64),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"postgresql+psycopg2://{database}",
            "AIRFLOW__CELERY__BROKER_URL": f"redis://127.0.0.1:{self.redis_port}/0",
            "AIRFLOW__CELERY__RESULT_BACKEND": f"redis://127.0.0.1:{self.redis_port}/1",
            "AIRFLOW_CONN_WAREHOUSE": f"postgres://{database}",
            "AIRFLOW_CONN_FS_DEFAULT": json.dumps({"conn_type": "fs", "extra": {"path": str(self.gates)}}),
            "CLUSTER_GATES": str(self.gates),
        }
        for section, options in SETTINGS.items():
            for option, value in options.items():
                self.environment[f"AIRFLOW__{section}__{option}".upper()] = str(value)

    def start(self):
        self._start("redis", "redis-server", "--bind", "127.0.0.1", "--port", self.redis_port, "--save", "")
        migration = self._start_airflow("migrate", "db", "migrate")
        assert migration.wait(PATIENCE) == 0, self._end_of_log("migrate")
        del self.services["migrate"]

        self._start_airflow("api_server", "api-server")
        self._start_airflow("dag_processor", "dag-processor")
        # The servers of logs would listen on every interface.
        self._start_airflow("scheduler", "scheduler", "--skip-serve-logs")
        self._start_airflow("triggerer", "triggerer", "--skip-serve-logs")
        for name in WORKERS:
            identity = ["--celery-hostname", name, "--pid", self.home / f"{name}.pid"]
            alone = ["--without-mingle", "--without-gossip"]
            self._start_airflow(name, "celery", "worker", "--skip-serve-logs", *identity, *alone)

    def wait_for(self, what, condition):
        """Gives the first true result of `condition`. Fails at once if a service ends."""
        began = time.monotonic()
        while not (result := condition()):
            for name, process in self.services.items():
                assert process.poll() is None, f"{name} ended:\n{self._end_of_log(name)}"
            assert time.monotonic() - began < PATIENCE, f"gave up on {what}; the logs are in {self.home}"
            time.sleep(2)
        print(f"{time.monotonic() - began:4.0f} s for {what}")
        return result

    def kill(self, name):
        """As when its machine is lost: nothing gets to report."""
        leader = self.services.pop(name)
        # Tasks have process groups of their own. They go second, or their supervisor would report them.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(leader.pid, signal.SIGKILL)
        for pid in psutil.pids():
            with contextlib.suppress(ProcessLookupError):
                if os.getsid(pid) == leader.pid:
                    os.kill(pid, signal.SIGKILL)
        leader.wait()

    def close(self):
        for name in reversed(list(self.services)):
            self.kill(name)

    def _start_airflow(self, name, *arguments):
        return self._start(name, self.python, "-m", "airflow", *arguments)

    def _start(self, name, *command):
        with (self.home / f"{name}.log").open("w") as log:
            self.services[name] = subprocess.Popen(
                list(map(str, command)),
                cwd=self.home,
                env=self.environment | {"CLUSTER_SERVICE": name},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self.services[name]

    def _end_of_log(self, name):
        return (self.home / f"{name}.log").read_text()[-4000:]
