name: leoflow
description: Check Airflow DAGs, annotate the pull request, and put what changed in the job summary.

inputs:
  path:
    description: The project's folder.
    default: .
  golden:
    description: Also fail if a committed dag.json is stale, missing or orphaned.
    default: "false"
  strict:
    description: Fail on warnings too.
    default: "false"
  base:
    description: The commit to compare with. If it is empty, there is no diff.
    default: ${{ github.event.pull_request.base.sha }}
  install:
    description: Install this version of leoflow. If false, the one on PATH is used.
    default: "true"
  packages:
    description: More packages to install beside it, such as those of `real_imports`.
    default: ""
  page:
    description: The name under which the diff's page is uploaded. If it is empty, there is no page.
    default: leoflow-diff

runs:
  using: composite
  steps:
    - name: Install leoflow
      if: inputs.install == 'true'
      shell: bash
      env:
        PACKAGES: ${{ inputs.packages }}
      run: |
        read -ra packages <<< "$PACKAGES"
        python3 -m venv "$RUNNER_TEMP/leoflow"
        "$RUNNER_TEMP/leoflow/bin/pip" install --quiet "$GITHUB_ACTION_PATH" "${packages[@]}"
        # Only the command goes on PATH, so that later steps keep their own Python.
        mkdir -p "$RUNNER_TEMP/leoflow/command"
        ln -sf ../bin/leoflow "$RUNNER_TEMP/leoflow/command/leoflow"
        echo "$RUNNER_TEMP/leoflow/command" >> "$GITHUB_PATH"

    - name: Check the DAGs
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        GOLDEN: ${{ inputs.golden }}
        STRICT: ${{ inputs.strict }}
      run: |
        arguments=(check)
        if [ "$GOLDEN" = true ]; then arguments=(compile --check); fi
        if [ "$STRICT" = true ]; then arguments+=(--strict); fi
        leoflow "${arguments[@]}" --sandbox require --sync --format github

    - name: Summarise the change
      id: diff
      if: ${{ !cancelled() && inputs.base != '' }}
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        BASE: ${{ inputs.base }}
        PAGE: ${{ inputs.page }}
      run: |
        if ! git rev-parse --quiet --verify --end-of-options "$BASE^{commit}" > /dev/null; then
          git fetch --quiet --depth=1 --end-of-options origin "$BASE"
          BASE=FETCH_HEAD
        fi
        # Status 1 means that a DAG has errors, which the step above has judged.
        leoflow diff --git "$BASE" --sandbox require --sync --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
        if [ -n "$PAGE" ]; then
          page=$(mktemp -d "$RUNNER_TEMP/leoflow-XXXXXX")/leoflow-diff.html
          leoflow diff --git "$BASE" --sandbox require --format html > "$page" || [ $? = 1 ]
          echo "page=$page" >> "$GITHUB_OUTPUT"
        fi

    - name: Upload the page
      id: upload
      if: ${{ !cancelled() && steps.diff.outputs.page != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.page }}
        path: ${{ steps.diff.outputs.page }}
        overwrite: true

    - name: Link to the page
      if: ${{ !cancelled() && steps.upload.outputs.artifact-url != '' }}
      shell: bash
      env:
        URL: ${{ steps.upload.outputs.artifact-url }}
      run: echo "[Download the changes as a page]($URL)" >> "$GITHUB_STEP_SUMMARY"
