py_library(
    name = "sales",
    srcs = ["sales.py"],
    deps = ["//catalog"],
)

py_library(
    name = "table",
    srcs = ["table.py"],
)

py_binary(
    name = "daily",
    srcs = ["daily.py"],
    deps = [
        ":sales",
        ":table",
    ],
)

[
    py_test(
        name = module + "_test",
        size = "small",
        srcs = [module + "_test.py"],
        deps = [":" + module],
    )
    for module in [
        "sales",
        "table",
    ]
]
