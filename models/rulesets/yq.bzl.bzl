"""yq.bzl: the yq rule, which began in bazel-lib."""

load("@bazel_lib//:model.bzl", _yq = "yq")

yq = _yq
