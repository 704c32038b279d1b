name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make test
        env:
          PIP_CONSTRAINT: ${{ github.workspace }}/.ci/constraints.txt
          # torch's CUDA build takes half of a runner's 14 GB, which leaves no room for a second copy.
          PIP_NO_CACHE_DIR: "1"
