//! Results from JUnit XML, and from folders laid out as `bazel-testlogs`.
