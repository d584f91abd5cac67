name: coldconnect
description: Check an MCP server, or judge an MCP probe, client or tester against the coldconnect conformance suite.

inputs:
  probe:
    description: The probe's command line, quoted as for a shell, such as `python3 probe.py {url}`.
    required: false
    default: ""
  client:
    description: In place of probe, the command line of a client that signs in. The profile is `client`, unless the options name another.
    required: false
    default: ""
  tester:
    description: In place of probe, the command line of a tester. The profile is `tester`, unless the options name another.
    required: false
    default: ""
  check:
    description: In place of probe, what `coldconnect check` checks, such as `-- node server.js`, `http://127.0.0.1:3000/mcp` or `--tools tools.json`. The gate is `--fail-on high`, unless the options name another.
    required: false
    default: ""
  options:
    description: Options of `coldconnect run` or `coldconnect check`, quoted as for a shell, such as `--profile safety --baseline known.toml`.
    required: false
    default: ""
  upload-sarif:
    description: With `true`, a check's findings go to code scanning. The job needs the permission `security-events` at `write`.
    required: false
    default: "false"
  sha256:
    description: The SHA-256 that the release's archive for this runner must have. With it, nothing else is ever run.
    required: false
    default: ""

outputs:
  results:
    description: The folder that holds results.json, junit.xml and results.html, and after a check prompt.md and results.sarif.
    value: ${{ steps.judge.outputs.results }}

runs:
  using: composite
  steps:
    # Ubuntu 24.04 lets an ordinary user make a user namespace, but do nothing in it. Where this
    # cannot be lifted, the run falls back to the proxy network and says so.
    - name: Allow user namespaces
      if: runner.os == 'Linux' && (inputs.check == '' || contains(inputs.check, '--throwaway') || contains(inputs.options, '--throwaway'))
      shell: bash
      run: |
        setting=kernel.apparmor_restrict_unprivileged_userns
        if [ "$(sysctl -n "$setting" 2>/dev/null)" = 1 ]; then
          sudo -n sysctl -w "$setting=0" || echo "::warning::Cannot lift $setting, so there may be no sandbox."
        fi

    - name: Download coldconnect
      id: download
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository || github.repository }}/releases/download
        PINNED_SHA256: ${{ inputs.sha256 }}
      run: |
        source=$(bash "$GITHUB_ACTION_PATH/packaging/source-digest")
        # A build is linked against this runner's C library.
        libc=$(getconf GNU_LIBC_VERSION 2> /dev/null || echo musl)
        echo "key=coldconnect-$(uname -m)-${libc// /-}-$source" >> "$GITHUB_OUTPUT"
        version=v$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        name=coldconnect-$(uname -m)-unknown-linux-musl-$version
        cd "$(mktemp -d "$RUNNER_TEMP/coldconnect-download.XXXXXX")"
        get() { curl --fail --silent --location --retry 3 --max-time 120 --remote-name "$RELEASES/$version/$1"; }
        # A commit after a release has the same version, but is not what that release's binary does.
        if get source.sha256 && [ "$(cat source.sha256)" = "$source" ] && get "$name.tar.gz" && get "$name.tar.gz.sha256"; then
          read -r published _ < "$name.tar.gz.sha256"
          expected=${PINNED_SHA256:-$published}
          if [ "$(sha256sum < "$name.tar.gz")" != "${expected,,}  -" ]; then
            echo "::error::$name.tar.gz does not have the checksum that it should, so it is not run."
            exit 2
          fi
          tar -xzf "$name.tar.gz"
          install -D "$name/coldconnect" "$RUNNER_TEMP/coldconnect/bin/coldconnect"
          echo "found=true" >> "$GITHUB_OUTPUT"
        elif [ -n "${PINNED_SHA256:-}" ]; then
          echo "::error::The input sha256 is given, but no release has a binary for this commit and this runner."
          exit 2
        else
          echo "No release has a binary for this commit and this runner."
        fi

    - name: Restore an earlier build
      id: cache
      if: steps.download.outputs.found != 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/coldconnect/bin
        key: ${{ steps.download.outputs.key }}

    # A toolchain that is named outranks the caller's rust-toolchain file, override and variable.
    # Outside the workspace, their .cargo/config.toml is not read either.
    - name: Build coldconnect
      id: build
      if: steps.download.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$RUNNER_TEMP"
        toolchain=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        rustup toolchain install "$toolchain" --profile minimal --no-self-update
        rustup run "$toolchain" cargo install --quiet --locked --force --path "$GITHUB_ACTION_PATH/harness" --root "$RUNNER_TEMP/coldconnect"

    # This comes before the run, so that a failing run keeps the build too.
    - name: Keep the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/coldconnect/bin
        key: ${{ steps.download.outputs.key }}

    - name: Run coldconnect
      id: judge
      shell: bash
      env:
        COLDCONNECT_OPTIONS: ${{ inputs.options }}
        COLDCONNECT_PROBE: ${{ inputs.probe }}
        COLDCONNECT_CLIENT: ${{ inputs.client }}
        COLDCONNECT_TESTER: ${{ inputs.tester }}
        COLDCONNECT_CHECK: ${{ inputs.check }}
      run: |
        results=$(mktemp -d "$RUNNER_TEMP/coldconnect-results.XXXXXX")
        echo "results=$results" >> "$GITHUB_OUTPUT"
        coldconnect=$RUNNER_TEMP/coldconnect/bin/coldconnect
        # Splits an input as a shell would, and expands and runs nothing that it holds.
        split() {
          local variable=COLDCONNECT_${1^^}
          if ! "$coldconnect" split <<< "${!variable:-}" > "$results/words"; then
            echo "::error::The input $1 is not quoted as for a shell."
            exit 2
          fi
          unset "$variable"
        }
        split options
        mapfile -d '' options < "$results/words"
        given=()
        for input in probe client tester check; do
          split "$input"
          if [ -s "$results/words" ]; then
            given+=("$input")
            mapfile -d '' words < "$results/words"
          fi
        done
        rm "$results/words"
        if [ "${#given[@]}" != 1 ]; then
          echo "::error::Give exactly one of the inputs probe, client, tester and check."
          exit 2
        fi
        # Adds an option with its value, unless the inputs name that option.
        by_default() {
          for word in "${options[@]}"; do
            [ "${word%%=*}" != "$1" ] || return 0
          done
          options+=("$@")
        }
        files=(--json "$results/results.json" --junit "$results/junit.xml" --html "$results/results.html"
          --markdown "$GITHUB_STEP_SUMMARY")
        if [ "${given[0]}" = check ]; then
          # A server's command comes last, after coldconnect's own options.
          while [ "${#words[@]}" != 0 ] && [ "${words[0]}" != -- ]; do
            options+=("${words[0]}")
            words=("${words[@]:1}")
          done
          by_default --format text
          command=(check "${options[@]}" "${files[@]}" --prompt "$results/prompt.md"
            --sarif "$results/results.sarif" "${words[@]}")
        else
          [ "${given[0]}" = probe ] || by_default --profile "${given[0]}"
          command=(run "${options[@]}" "${files[@]}" -- "${words[@]}")
        fi
        # The runner obeys commands that it finds in the log, which quotes what others sent.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        trap 'echo "::$resume::"' EXIT
        status=0
        "$coldconnect" "${command[@]}" || status=$?
        [ ! -s "$results/results.sarif" ] || echo "sarif=$results/results.sarif" >> "$GITHUB_OUTPUT"
        exit "$status"

    - name: Upload the findings
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.judge.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.judge.outputs.sarif }}
