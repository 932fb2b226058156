name: imagelint
description: Check that a GPU container image or Dockerfile will work on your GPU nodes

inputs:
  input:
    description: Images or Dockerfiles, separated by white space
    default: Dockerfile
  gpu:
    description: The target's GPU; leave all three out to use .imagelint.yaml
  driver:
    description: The target's driver
  runtime:
    description: The target's runtime
  args:
    description: More flags, separated by white space
  sarif:
    description: A file to write SARIF to

runs:
  using: composite
  steps:
    - id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.lock src rules -type f | sort | xargs cat | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"
    - id: program
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/imagelint
        key: imagelint-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.hash }}
    - if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/imagelint"
    # Saved in steps of their own, because a job that finds a fault fails, and a failed job saves no cache.
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/imagelint
        key: ${{ steps.program.outputs.cache-primary-key }}
    - id: facts
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/imagelint-cache
        key: imagelint-facts-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: imagelint-facts-
    - shell: bash
      env:
        INPUT: ${{ inputs.input }}
        GPU: ${{ inputs.gpu }}
        DRIVER: ${{ inputs.driver }}
        RUNTIME: ${{ inputs.runtime }}
        ARGS: ${{ inputs.args }}
        SARIF: ${{ inputs.sarif }}
      run: |
        export IMAGELINT_CACHE_DIR=$RUNNER_TEMP/imagelint-cache
        mkdir -p "$IMAGELINT_CACHE_DIR"
        read -rd '' -a words <<< "$INPUT $ARGS" || true
        "$RUNNER_TEMP/imagelint/bin/imagelint" "${words[@]}" --format github --output "markdown=$GITHUB_STEP_SUMMARY" \
          ${GPU:+--gpu "$GPU"} ${DRIVER:+--driver "$DRIVER"} ${RUNTIME:+--runtime "$RUNTIME"} ${SARIF:+--output "sarif=$SARIF"}
    - if: ${{ !cancelled() }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/imagelint-cache
        key: ${{ steps.facts.outputs.cache-primary-key }}
