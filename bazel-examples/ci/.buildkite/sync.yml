# Run this on each commit of the main branch, on the same platform as pull requests and milestones.
# The agents have tapsel on their PATH, and their environment hook sets TAPSEL_STORE.
env:
  TAPSEL_CACHE_DIR: /var/cache/tapsel

steps:
  - label: sync
    branches: main
    # The last sync replaces the one before, so they must end in order.
    concurrency: 1
    concurrency_group: tapsel-sync
    command: tapsel sync
