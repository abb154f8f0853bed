load("@rules_cc//cc:defs.bzl", "cc_binary")

sh_binary = cc_binary
