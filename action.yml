name: cutover
description: Installs cutover, and runs it. The report goes on the job's summary page.

inputs:
  command:
    description: >-
      What follows the word cutover, such as "deploy web". Quotes keep words together, and nothing is expanded.
      Leave it out to install cutover and put it on the PATH.
    default: ""
  message:
    description: Why this is done, for the history. It may be any text, such as a commit's message.
    default: ""
  working-directory:
    description: The folder that has cutover.yaml.
    default: .
  url:
    description: >-
      Where you keep the archive for this runner that `make dist` builds.
      Without it, cutover is built from this action's own source, which takes some minutes and sets up Go.
    default: ""
  sha256:
    description: That archive's checksum. It is required with url.
    default: ""

outputs:
  release:
    description: The number of the release. It is empty if there was none, or if the command is about several services.
    value: ${{ steps.run.outputs.release }}
  outcome:
    description: >-
      succeeded, unchanged, paused, detached, running, done, rolled_back, needs_person, refused, busy or error.
    value: ${{ steps.run.outputs.outcome }}
  pause:
    description: The pause that a run of several services or regions waits at, for promote --pause.
    value: ${{ steps.run.outputs.pause }}

runs:
  using: composite
  steps:
    - if: inputs.url == '' && env.CUTOVER_ACTION_INSTALLED != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - if: env.CUTOVER_ACTION_INSTALLED != 'true'
      shell: bash
      env:
        URL: ${{ inputs.url }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        bin="$RUNNER_TEMP/cutover"
        mkdir -p "$bin"
        if [ -z "$URL" ]; then
          CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -trimpath -o "$bin/cutover" ./cmd/cutover
        else
          curl --fail --silent --show-error --location --retry 3 --output "$bin/archive" --url "$URL"
          if ! shasum --algorithm 256 --check --status <<<"$SHA256  $bin/archive"; then
            echo "::error::The archive at url does not have the checksum in sha256: copy it from checksums.txt."
            exit 2
          fi
          tar -xzf "$bin/archive" -C "$bin" cutover
        fi
        echo "$bin" >> "$GITHUB_PATH"
        echo CUTOVER_ACTION_INSTALLED=true >> "$GITHUB_ENV"

    - id: run
      if: inputs.command != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        MESSAGE: ${{ inputs.message }}
      run: |
        # xargs splits at spaces and keeps quoted words together, but runs and expands nothing.
        if ! tr '\r' ' ' <<<"$COMMAND" | xargs printf '%s\0' > "$RUNNER_TEMP/cutover-words"; then
          echo "::error::The quotes in command do not pair up: correct it, and give free text as message."
          exit 2
        fi
        words=(--yes --github)
        if [ -n "$MESSAGE" ]; then words+=("--message=$MESSAGE"); fi
        while IFS= read -r -d '' word; do words+=("$word"); done < "$RUNNER_TEMP/cutover-words"

        # What an instance or a hook prints must not be taken for a command to the runner.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "token=$token" >> "$GITHUB_OUTPUT"
        echo "::stop-commands::$token"

        # exec lets a cancellation reach cutover, which begins a rollback.
        exec cutover "${words[@]}"

    - if: always() && steps.run.outputs.token != ''
      shell: bash
      env:
        TOKEN: ${{ steps.run.outputs.token }}
      run: echo "::$TOKEN::"
