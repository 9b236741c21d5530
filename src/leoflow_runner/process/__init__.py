"""Processes, and the sockets between them. These also run in the tasks' environment."""
