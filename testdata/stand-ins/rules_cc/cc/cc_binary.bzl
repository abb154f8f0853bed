load(":defs.bzl", _rule = "cc_binary")

cc_binary = _rule
