# A tag such as v1.2.3 builds an archive for each platform, and drafts a release with them.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # The oldest Linux runners, since the program needs a C library at least as new as theirs.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    env:
      LIBZ_SYS_STATIC: "1"
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && cargo build --locked --release
      - run: target/release/tapsel -C bazel-examples/shop affected --files money/rounding.h | grep -x //money:money_test
      - run: packaging/archive "target/release/tapsel$SUFFIX" dist
        env:
          SUFFIX: ${{ runner.os == 'Windows' && '.exe' || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag tapsel-*
        env:
          GH_TOKEN: ${{ github.token }}
