py_library(
    name = "cart",
    srcs = ["cart.py"],
)

py_library(
    name = "checkout",
    srcs = ["checkout.py"],
    data = ["//cli:price"],
    deps = [
        ":cart",
        "//catalog",
    ],
)

py_test(
    name = "cart_test",
    size = "small",
    srcs = ["cart_test.py"],
    deps = [":cart"],
)

py_test(
    name = "checkout_test",
    srcs = ["checkout_test.py"],
    tags = ["integration"],
    deps = [":checkout"],
)

py_test(
    name = "load_test",
    size = "large",
    srcs = ["load_test.py"],
    tags = ["manual"],
    deps = [":checkout"],
)
