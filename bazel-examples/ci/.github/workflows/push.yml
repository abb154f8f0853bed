# Tests and deploys what has changed since the last run that succeeded, which the tag `deployed` marks.
# The commit before the push would not do: whatever a failed or skipped run had to deploy would be lost.
name: Deploy
on:
  push:
    branches: [main]
permissions:
  contents: write
concurrency: deploy
env:
  TAPSEL_STORE: ${{ secrets.TAPSEL_STORE }}

jobs:
  deploy:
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
      - run: |
          # Zeros stand for no commit, so the first run deploys everything.
          base=$(git rev-parse --quiet --verify refs/tags/deployed || echo 0000000)
          tapsel test "$base..HEAD" --allow-empty -- --test_output=errors
          tapsel affected "$base..HEAD" --allow-empty --targets 'attr(tags, "[\[ ]deploy[,\]]", //...)' >"$RUNNER_TEMP/deploys"
          while read -r target; do
            bazel run "$target" </dev/null
          done <"$RUNNER_TEMP/deploys"
          git push --force origin HEAD:refs/tags/deployed
