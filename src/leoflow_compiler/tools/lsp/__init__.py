"""The language server. Only `server.py` talks to the editor, and only `checker.py` keeps a Workspace."""
