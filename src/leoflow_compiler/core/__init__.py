"""What every layer uses: diagnostics, paths, schemas, files and the cache."""
