name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      CARGO_TARGET_DIR: ${{ github.workspace }}/target
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the Rust version that Cargo.toml names
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - run: .ci/run

  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, macos-15-intel]
        include:
          - os: windows-latest
            # The other files use fork, signals or ulimit.
            tests: >-
              tests/python/test_requirements.py tests/python/test_dataframes.py tests/python/test_wrap.py
              tests/python/test_figure.py tests/python/test_kernel_protocol.py
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - name: Read the Rust version that Cargo.toml names
        id: rust
        run: sed -n 's/^rust-version = "\(.*\)".*/version=\1/p' Cargo.toml >> "$GITHUB_OUTPUT"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: ${{ steps.rust.outputs.version }}
          args: --release --locked --out dist
          manylinux: "2_28"
      - name: Test the installed wheel
        run: |
          python -m pip install 'pip>=25.1'
          python -m pip install --group test dist/*.whl
          python -m pytest ${{ matrix.tests }}
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
