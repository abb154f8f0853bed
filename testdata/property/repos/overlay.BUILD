filegroup(
    name = "files",
    srcs = ["laid0.txt"],  # flip
    visibility = ["//visibility:public"],
)
