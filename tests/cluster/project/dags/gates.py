"""Files through which the test holds tasks and hears from them."""

import os
import time
from pathlib import Path


def path_of(name):
    return Path(os.environ["CLUSTER_GATES"], name)


def hold_until(name):
    path_of(f"held_on_{os.environ['CLUSTER_SERVICE']}").touch()
    while not path_of(name).exists():
        time.sleep(0.5)
