name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Python 3.11 gets librosa 0.11, and later ones get librosa 1.
          - { os: ubuntu-latest, python: "3.11" }
          - { os: ubuntu-latest, python: "3.13" }
          - { os: macos-latest, python: "3.13", skips: "|needs Linux" }
          - { os: windows-latest, python: "3.13", skips: "|needs Linux|needs fork|needs POSIX" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install torch without CUDA's libraries
        if: runner.os == 'Linux'
        run: python -m pip install torch --index-url https://download.pytorch.org/whl/cpu
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pytest -n auto --maxprocesses 4
        env:
          OMP_NUM_THREADS: "1"
          # Any other skip fails the job: see tests/support/skips.py.
          ESCBENCH_TEST_SKIPS: "needs real audio|needs a private Slurm|needs pdflatex|needs chromium\
            |from the Hugging Face hub${{ matrix.skips }}"
