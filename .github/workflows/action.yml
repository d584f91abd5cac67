name: Action

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  example:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - id: coldconnect
        uses: ./
        with:
          probe: python3 examples/python/probe.py {url}
          options: --network sandbox --no-skips
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: coldconnect
          path: ${{ steps.coldconnect.outputs.results }}
