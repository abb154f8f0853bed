# The agents have tapsel on their PATH, and their environment hook sets TAPSEL_STORE.
env:
  # Outside the checkout, so that it outlives a clean one.
  TAPSEL_CACHE_DIR: /var/cache/tapsel

steps:
  - label: plan
    key: plan
    artifact_paths: plan.json
    command: |
      base=$${BUILDKITE_PULL_REQUEST_BASE_BRANCH:-$$BUILDKITE_PIPELINE_DEFAULT_BRANCH}
      git fetch --quiet origin "$$base"
      tapsel test FETCH_HEAD --write-plan plan.json --markdown selection.md
      buildkite-agent annotate --context tapsel <selection.md

  - label: test
    depends_on: plan
    parallelism: 4
    command: |
      buildkite-agent artifact download plan.json .
      shard=$$((BUILDKITE_PARALLEL_JOB + 1))/$$BUILDKITE_PARALLEL_JOB_COUNT
      tapsel test --plan plan.json --shard "$$shard" --fail-fast -- --test_output=errors
