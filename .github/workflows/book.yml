name: book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 1 * *" # monthly, against the newest dependencies
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest # comes with Chrome, which the browser tests find
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"] # the oldest and the newest supported
    env:
      UV_PYTHON: ${{ matrix.python }}
      BOOK_BROWSER: google-chrome
      BOOK_REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: github.event_name == 'schedule'
        run: make upgrade
      - run: make book
      - run: make test
        env:
          BOOK_SITE: _build/html
      - run: make test-install
      - if: github.event_name != 'schedule'
        run: make lint
      - if: matrix.python == '3.13'
        uses: actions/upload-pages-artifact@v4
        with:
          path: _build/html

  publish:
    if: github.ref == 'refs/heads/main' && github.event_name != 'schedule'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
