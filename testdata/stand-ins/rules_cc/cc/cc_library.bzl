load(":defs.bzl", _rule = "cc_library")

cc_library = _rule
