cc_library(
    name = "check",
    testonly = True,
    hdrs = ["check.h"],
    visibility = ["//visibility:public"],
)
