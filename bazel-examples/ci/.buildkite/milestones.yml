# Schedule this on the main branch, after one `tapsel milestone start origin/main --all` against the store.
# If Bazel's flags below leave tests out, give that command the same --tags or --only.
# With `lanes` in tapsel.toml, each is the name of an agent queue.
# The agents have tapsel on their PATH, and their environment hook sets TAPSEL_STORE.
env:
  TAPSEL_CACHE_DIR: /var/cache/tapsel

steps:
  - label: cut
    branches: main
    command: |
      due=$$(tapsel milestone due)
      if [ "$$due" = true ] || [ "$$BUILDKITE_RETRY_COUNT" != 0 ]; then
        steps=$$(tapsel milestone cut --key "$$BUILDKITE_BUILD_ID" --format buildkite --shards 8 -- --test_output=errors)
        echo "$$steps" | buildkite-agent pipeline upload
      fi
