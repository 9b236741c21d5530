"""Results of earlier commands, each kept with all that it depended on."""
