load("@rules_cc//cc:defs.bzl", "cc_test")

sh_test = cc_test
