# For .github/workflows/. It repairs a crashing input that is committed to the repository.
name: Repair a crash

on:
  workflow_dispatch:
    inputs:
      crash:
        description: The crashing input's path
        required: true

permissions:
  actions: read # the upload needs it in a private repository
  contents: read
  security-events: write

jobs:
  repair:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the workbench
        env:
          WORKBENCH_SOURCE: ${{ vars.WORKBENCH_SOURCE }} # git+URL of your copy of the workbench
        run: |
          sudo apt-get update && sudo apt-get install --yes bubblewrap gdb
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0  # bubblewrap needs user namespaces
          pipx install "$WORKBENCH_SOURCE"
      - name: Repair, with the commands in workbench.toml
        env:
          CRASH: ${{ inputs.crash }}
        run: workbench repair --src . --input "$CRASH" --out "$RUNNER_TEMP/fix"
      - name: Show the report
        id: report
        if: ${{ !cancelled() }}
        run: |
          cat "$RUNNER_TEMP/fix/report.md" >> "$GITHUB_STEP_SUMMARY"
          echo "alerts=$(jq '.runs[0].results | length' "$RUNNER_TEMP/fix/result.sarif")" >> "$GITHUB_OUTPUT"
      # An upload closes the alerts of its category that it lacks. So each crash has its own, and none is empty.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.report.outputs.alerts > 0 }}
        with:
          category: workbench/${{ inputs.crash }}
          sarif_file: ${{ runner.temp }}/fix/result.sarif
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: fix
          path: ${{ runner.temp }}/fix
