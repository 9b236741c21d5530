"""The project code that a task reaches when it runs. Rules, `fix` and fingerprints share this one view."""
