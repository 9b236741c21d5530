import shutil
import signal
from contextlib import ExitStack, closing

import pytest

from cluster.services import Cluster
from servers import free_ports, postgres_server

collect_ignore = ["project"]


@pytest.fixture
def cluster(airflow_python, airflow_env, tmp_path_factory):
    """A cluster with its database running. The test starts the rest."""
    if shutil.which("redis-server") is None:
        pytest.skip("Redis isn't installed: no redis-server on PATH")
    ports = free_ports(3)
    with ExitStack() as stack:
        # So that `timeout` and a cancelled CI job clean up as Ctrl-C does.
        earlier_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, earlier_handler)
        stack.enter_context(postgres_server(ports[0]))
        home = tmp_path_factory.mktemp("cluster")
        yield stack.enter_context(closing(Cluster(airflow_python, airflow_env, home, ports)))
