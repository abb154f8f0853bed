# One job plans, and four run the plan in parts of equal length.
name: Affected tests
on: pull_request
permissions:
  contents: read
env:
  # Empty for a pull request from a fork, which then runs with no history.
  TAPSEL_STORE: ${{ secrets.TAPSEL_STORE }}

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          filter: blob:none
      - uses: ./.github/actions/tapsel
        with:
          repository: ${{ vars.TAPSEL_REPOSITORY }}
          revision: ${{ vars.TAPSEL_REVISION }}
      - run: tapsel test "origin/$GITHUB_BASE_REF" --write-plan plan.json --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan.json
          overwrite: true

  test:
    needs: plan
    # A skipped job counts as passed, so this one starts, and fails, when there is no plan.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1/4, 2/4, 3/4, 4/4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          filter: blob:none
      - uses: ./.github/actions/tapsel
        with:
          repository: ${{ vars.TAPSEL_REPOSITORY }}
          revision: ${{ vars.TAPSEL_REVISION }}
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - env:
          SHARD: ${{ matrix.shard }}
        run: tapsel test --plan plan.json --shard "$SHARD" --fail-fast --markdown "$GITHUB_STEP_SUMMARY" -- --test_output=errors
