load("//testing:defs.bzl", "cc_unit_test")

# Turned on by --define=season=sale.
config_setting(
    name = "sale",
    define_values = {"season": "sale"},
)

cc_library(
    name = "discount",
    srcs = select({
        ":sale": ["discount_sale.cc"],
        "//conditions:default": ["discount_regular.cc"],
    }),
    hdrs = ["discount.h"],
    deps = ["//money"],
)

cc_library(
    name = "quote",
    srcs = ["quote.cc"],
    hdrs = ["quote.h"],
    visibility = ["//cli:__pkg__"],
    deps = [
        ":discount",
        "//money",
        "//tax",
    ],
)

cc_unit_test(
    name = "discount_test",
    deps = [":discount"],
)

cc_unit_test(
    name = "quote_test",
    deps = [":quote"],
)
