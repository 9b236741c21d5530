"""The rules that a project brings under `rules:`. They are project code, so they run only in a child."""
