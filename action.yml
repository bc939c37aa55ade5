name: taskflow verify
description: Names the tests that prove a pull request, those that it weakened, and the lines that no test runs.

inputs:
  check:
    description: The test command. By default, the checks in .tasks/config.toml, as the branch has them.
    default: ""
  base:
    description: The branch to compare with. By default, the one that the pull request targets.
    default: ${{ github.base_ref || github.event.repository.default_branch }}
  require:
    description: Whether to fail unless the branch is proved.
    default: "false"
  working-directory:
    description: The project's folder.
    default: .

runs:
  using: composite
  steps:
    - name: Fetch the history
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
      run: |
        options=(--quiet --no-tags --no-recurse-submodules)
        refs=("+refs/heads/$BASE:refs/remotes/origin/$BASE")
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          options+=(--unshallow)
          refs+=("$(git rev-parse HEAD)")
        elif git rev-parse --verify --quiet "refs/remotes/origin/$BASE" >/dev/null; then
          exit 0
        fi
        git fetch "${options[@]}" origin "${refs[@]}"

    - name: Install taskflow
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/ensure-venv" .venv requirements.txt

    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        CHECK: ${{ inputs.check }}
        REQUIRE: ${{ inputs.require }}
      run: |
        taskflow=("$GITHUB_ACTION_PATH/.venv/bin/python" -I -m taskflow.cli.main)
        options=(--github --base "refs/remotes/origin/$BASE")
        if [ "$REQUIRE" = true ]; then options+=(--require); fi
        if [ -n "$CHECK" ]; then options+=(--check "$CHECK"); else "${taskflow[@]}" trust --yes >/dev/null; fi
        unset BASE CHECK REQUIRE
        "${taskflow[@]}" verify "${options[@]}"
