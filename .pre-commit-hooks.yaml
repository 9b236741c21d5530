- id: leoflow-check
  name: leoflow check
  description: Report the problems of the DAGs that the changed files affect.
  entry: leoflow check --sync --affected
  language: python
  require_serial: true
  # A commit that only deletes files passes no names.
  always_run: true

# It takes no file names, since a deleted file, a helper or a template changes artifacts too.
- id: leoflow-compile
  name: leoflow compile
  description: Keep the committed dag.json files fresh.
  entry: leoflow compile --sync --prune --staged
  language: python
  pass_filenames: false
  always_run: true
