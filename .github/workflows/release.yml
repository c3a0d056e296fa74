# Builds a wheel and a binary for each platform, and tries both. For a tag, attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The Linux binaries are static, so that they run on a cluster with an old C library.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: qbias${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Build and try the binary
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          rustup default stable
          cargo build --release --locked --target "$TARGET"
          mkdir dist "qbias-$TARGET"
          cp "target/$TARGET/release/$BINARY" README.md LICENSE-MIT LICENSE-APACHE "qbias-$TARGET"
          "qbias-$TARGET/$BINARY" run machine --out target/machine
          tar -czf "dist/qbias-$TARGET.tar.gz" "qbias-$TARGET"

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --manifest-path python/Cargo.toml --out wheels
          manylinux: "2_28"
      - name: Try the wheel
        run: |
          python -m pip install wheels/*.whl
          python -c "import qbias; assert all(qbias.run('machine').status == 'ok')"
          cp wheels/*.whl dist
      - name: Build and try the source distribution
        if: matrix.runner == 'ubuntu-24.04'
        run: |
          python -m pip install "maturin>=1.14"
          maturin sdist --manifest-path python/Cargo.toml --out sources
          python -m pip install --force-reinstall --no-deps sources/*.tar.gz
          python -c "import qbias; assert all(qbias.run('machine').status == 'ok')"
          cp sources/*.tar.gz dist

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --title "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
