name: Set up tapsel
description: Installs a pinned tapsel, and restores its cache.
inputs:
  repository:
    description: The git URL of tapsel's source
    required: true
  revision:
    description: The commit to build
    required: true
runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      id: program
      with:
        path: ~/.tapsel
        key: tapsel-program-${{ runner.os }}-${{ runner.arch }}-${{ inputs.revision }}
    - if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      env:
        REPOSITORY: ${{ inputs.repository }}
        REVISION: ${{ inputs.revision }}
      run: cargo install --locked --git "$REPOSITORY" --rev "$REVISION" --root ~/.tapsel
    - shell: bash
      run: |
        echo ~/.tapsel/bin >>"$GITHUB_PATH"
        echo "TAPSEL_CACHE_DIR=$RUNNER_TEMP/tapsel-cache" >>"$GITHUB_ENV"
    # A pull request reads the main branch's cache, and what it saves is its own.
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/tapsel-cache
        key: tapsel-cache-${{ inputs.revision }}-${{ github.sha }}
        restore-keys: tapsel-cache-${{ inputs.revision }}-
