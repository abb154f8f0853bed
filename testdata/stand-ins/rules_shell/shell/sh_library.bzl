load("@rules_cc//cc:defs.bzl", "cc_library")

sh_library = cc_library
