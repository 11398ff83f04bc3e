name: vpkbuild
description: Build Valve Pak (VPK) archives from a vpkbuild.toml
inputs:
  manifest:
    description: The path of the manifest
    default: vpkbuild.toml
  outputs:
    description: The output directories, one per line; a file with the same bytes as in the last run keeps its mtime
    default: dist
  args:
    description: Extra arguments for `vpkbuild build`, separated by spaces or line breaks
    default: ""
  sign-key:
    description: The text of a private key, which is passed to the build as VPKBUILD_SIGN_KEY
    default: ""
# Nothing is restored into the workspace or into vpkbuild's cache, so an earlier run cannot change the result.
runs:
  using: composite
  steps:
    - id: keys
      shell: bash
      env:
        INVOCATION: ${{ github.workflow }} ${{ github.job }} ${{ toJSON(matrix) }} ${{ inputs.manifest }} ${{ inputs.args }} ${{ inputs.outputs }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/compute-keys" >>"$GITHUB_OUTPUT"

    - id: binary
      if: steps.keys.outputs.is-installed != 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/${{ steps.keys.outputs.binary }}
        key: ${{ steps.keys.outputs.binary }}
    - id: install
      if: steps.keys.outputs.is-installed != 'true' && steps.binary.outputs.cache-hit != 'true'
      shell: bash
      env:
        # Set for this step only, so that the caller's default toolchain does not change.
        RUSTUP_TOOLCHAIN: "1.100"
        BINARY_KEY: ${{ steps.keys.outputs.binary }}
      # The action may be in the workspace, where a target directory could be packed.
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
        cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/$BINARY_KEY" \
          --target-dir "$RUNNER_TEMP/vpkbuild-target"
    - if: steps.install.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/${{ steps.keys.outputs.binary }}
        key: ${{ steps.keys.outputs.binary }}

    - shell: bash
      env:
        BINARY_KEY: ${{ steps.keys.outputs.binary }}
        MANIFEST: ${{ inputs.manifest }}
        ARGS: ${{ inputs.args }}
        SIGN_KEY: ${{ inputs.sign-key }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/build"

    - uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/${{ steps.keys.outputs.mtimes }}
        key: ${{ steps.keys.outputs.mtimes }}-${{ steps.keys.outputs.unique-suffix }}
        restore-keys: ${{ steps.keys.outputs.mtimes }}-
    - shell: bash
      env:
        MTIMES_KEY: ${{ steps.keys.outputs.mtimes }}
        OUTPUT_DIRECTORIES: ${{ inputs.outputs }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/restore-mtimes"
    - uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/${{ steps.keys.outputs.mtimes }}
        key: ${{ steps.keys.outputs.mtimes }}-${{ steps.keys.outputs.unique-suffix }}
