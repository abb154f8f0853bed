load(":defs.bzl", _rule = "cc_test")

cc_test = _rule
