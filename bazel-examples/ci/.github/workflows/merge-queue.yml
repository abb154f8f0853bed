# Tests each entry of GitHub's merge queue, with the entries ahead of it.
name: Merge queue
on: merge_group
permissions:
  contents: read
env:
  TAPSEL_STORE: ${{ secrets.TAPSEL_STORE }}

jobs:
  test:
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
      # It compares with the branch, and not with the entry ahead. A queue may be set to merge a
      # whole group when only its last entry passes.
      - env:
          BASE_REF: ${{ github.event.merge_group.base_ref }}
        run: tapsel test "origin/${BASE_REF#refs/heads/}" --fail-fast -- --test_output=errors
