name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  RUSTUP_TOOLCHAIN: "1.100"
defaults:
  run:
    shell: bash
jobs:
  binary:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, rustflags: -C target-feature=+crt-static }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - uses: actions/checkout@v7
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update --target "$TARGET"
      - run: cargo test --locked --target "$TARGET"
      - run: cargo install --locked --path . --target "$TARGET" --root installed
      - name: Bundle
        run: |
          name=vpkbuild-$GITHUB_REF_NAME-$TARGET
          mkdir "$name" release
          cp -r installed/bin/* README.md LICENSE-* docs cmake vpkbuild.toml.example "$name"
          if [ "$RUNNER_OS" = Windows ]; then 7z a "release/$name.zip" "$name"; else tar czf "release/$name.tar.gz" "$name"; fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: release
  inspector:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update --target wasm32-unknown-unknown
      - run: python3 examples/inspector/build.py vpk-inspector.html
      - uses: actions/upload-artifact@v7
        with:
          name: inspector
          path: vpk-inspector.html
  publish:
    needs: [binary, inspector]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
