load("//testing:defs.bzl", "cc_unit_test")

genrule(
    name = "rates",
    srcs = ["rates.csv"],
    outs = ["rates.h"],
    cmd = "$(location //codegen:rates_header) <$< >$@",
    tools = ["//codegen:rates_header"],
)

cc_library(
    name = "tax",
    srcs = [
        "rates.h",
        "tax.cc",
    ],
    hdrs = ["tax.h"],
    visibility = ["//pricing:__pkg__"],
    deps = ["//money"],
)

cc_unit_test(
    name = "tax_test",
    deps = [":tax"],
)
