"""leoflow.yaml: found, read and validated once, at the edge."""
