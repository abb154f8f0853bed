"""bazel_features: what the running Bazel can do, which no file of the repository says."""

ALIASES = ["proto_bazel_features"]

bazel_features = unknown()
