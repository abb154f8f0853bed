py_library(
    name = "catalog",
    srcs = ["products.py"],
    data = glob(["data/*.json"]),
    visibility = ["//visibility:public"],
)

py_test(
    name = "products_test",
    size = "small",
    srcs = ["products_test.py"],
    deps = [":catalog"],
)
