filegroup(
    name = "files",
    srcs = glob(["data/*"], allow_empty = True) + ["part0.txt"],  # part
    visibility = ["//visibility:public"],
)
