# Keeps Bazel's answer about the main branch in the store, for pull requests and milestones to use.
# Run it on the same platform as those jobs, and with the credentials that Bazel needs to fetch.
name: Sync
on:
  push:
    branches: [main]
permissions:
  contents: read
# The last sync replaces the one before, so they must end in order.
concurrency: sync
env:
  TAPSEL_STORE: ${{ secrets.TAPSEL_STORE }}

jobs:
  sync:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tapsel
        with:
          repository: ${{ vars.TAPSEL_REPOSITORY }}
          revision: ${{ vars.TAPSEL_REVISION }}
      - run: tapsel sync
