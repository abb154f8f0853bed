filegroup(
    name = "files",
    srcs = glob(["data/*"], allow_empty = True) + select({
        "@platforms//os:linux": ["part0.txt"],  # flip
        "//conditions:default": ["other.txt"],
    }),
    visibility = ["//visibility:public"],
)
