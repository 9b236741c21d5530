"""Native sensors, which all wait on one event loop. Each kind is a module of `native/operators/`."""
