py_library(
    name = "rates",
    srcs = ["rates.py"],
)

py_binary(
    name = "rates_header",
    srcs = ["rates_header.py"],
    visibility = ["//tax:__pkg__"],
    deps = [":rates"],
)

py_test(
    name = "rates_test",
    size = "small",
    srcs = ["rates_test.py"],
    deps = [":rates"],
)
