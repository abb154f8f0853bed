# Run `tapsel milestone start origin/main --all` against the store once, before this first runs.
# If Bazel's flags below leave tests out, give that command the same --tags or --only.
name: Milestones
on:
  schedule:
    - cron: "*/10 * * * *"
  workflow_dispatch:
permissions:
  contents: read
# A cut waits for the runs of the one before, whose tests it would otherwise plan again.
concurrency: milestones
env:
  TAPSEL_STORE: ${{ secrets.TAPSEL_STORE }}

jobs:
  cut:
    # It can be started by hand on any branch, and the ledger follows one.
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.cut.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          filter: blob:none
      - uses: ./.github/actions/tapsel
        with:
          repository: ${{ vars.TAPSEL_REPOSITORY }}
          revision: ${{ vars.TAPSEL_REVISION }}
      - id: cut
        run: |
          due=$(tapsel milestone due)
          if [ "$due" = true ] || [ "$GITHUB_RUN_ATTEMPT" != 1 ]; then
            matrix=$(tapsel milestone cut --key "$GITHUB_RUN_ID" --format github --shards 8)
            echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
          fi

  run:
    needs: cut
    if: needs.cut.outputs.matrix != ''
    # With `lanes` in tapsel.toml, each is the label of a runner.
    runs-on: ${{ matrix.lane || 'ubuntu-latest' }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.cut.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ matrix.commit }}
          fetch-depth: 0
          filter: blob:none
      - uses: ./.github/actions/tapsel
        with:
          repository: ${{ vars.TAPSEL_REPOSITORY }}
          revision: ${{ vars.TAPSEL_REVISION }}
      - env:
          MILESTONE: ${{ matrix.milestone }}
          SHARD: ${{ matrix.shard }}
          TAPSEL_LANE: ${{ matrix.lane }}
        run: tapsel milestone run "$MILESTONE" --shard "$SHARD" --markdown "$GITHUB_STEP_SUMMARY" -- --test_output=errors
