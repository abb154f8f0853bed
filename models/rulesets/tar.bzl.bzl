"""tar.bzl: the tar rules, which began in bazel-lib."""

load("@bazel_lib//:model.bzl", _mtree_mutate = "mtree_mutate", _mtree_spec = "mtree_spec", _tar = "tar")

mtree_mutate = _mtree_mutate
mtree_spec = _mtree_spec
tar = _tar
