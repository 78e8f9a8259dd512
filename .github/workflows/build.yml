name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: make lint sanitize test test-slow

  zip:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux_x64, system: ubuntu-24.04 }
          - { platform: windows_x64, system: windows-2025 }
          - { platform: macos_arm64, system: macos-15 }
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install the libraries that bpy is linked to
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libgl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1
      - run: python -m pip install --upgrade pip
      - run: python -m pip install --group release --group test "bpy==5.2.*"
      - name: Build the zip and test what is in it
        run: python -m tools.verify here
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: dist/*.zip
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [checks, zip]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag is the manifest's version
        run: test -f "dist/vertex_ao-${GITHUB_REF_NAME#v}-linux_x64.zip"
      - run: make index
      - run: gh release create "$GITHUB_REF_NAME" dist/*.zip dist/index.json --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
