"""What the scheduler and a fork server say to each other."""

import struct

# From the scheduler: an order and a job's key. Back: a job's key and its exit status.
ORDER = struct.Struct("cq")
EXIT = struct.Struct("qq")
SPAWN, TERMINATE, KILL = b"s", b"t", b"k"
