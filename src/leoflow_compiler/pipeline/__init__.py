"""From paths to results. `run.compile_paths` is the way in."""
