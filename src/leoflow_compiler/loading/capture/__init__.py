"""From the shim's objects to the artifact's model."""
