"""From paths to results. `workspace.Workspace` is the way in."""
