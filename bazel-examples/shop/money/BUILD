load("//testing:defs.bzl", "cc_unit_test")

cc_library(
    name = "rounding",
    hdrs = ["rounding.h"],
)

cc_library(
    name = "money",
    srcs = ["money.cc"],
    hdrs = ["money.h"],
    visibility = ["//visibility:public"],
    deps = [":rounding"],
)

cc_unit_test(
    name = "rounding_test",
    deps = [":rounding"],
)

cc_unit_test(
    name = "money_test",
    deps = [":money"],
)
