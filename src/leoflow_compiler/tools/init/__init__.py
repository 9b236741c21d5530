"""What `leoflow init` works out, and the files that it writes."""
