"""jq.bzl: the jq rule, which began in bazel-lib."""

load("@bazel_lib//:model.bzl", _jq = "jq")

jq = _jq
