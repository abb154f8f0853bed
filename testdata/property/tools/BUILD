load("//rules:plain.bzl", "library")

package(default_visibility = ["//visibility:public"])

[
    library(
        name = name,
        srcs = select({
            "@platforms//os:linux": [name + "_linux.txt"],
            "//conditions:default": [name + "_other.txt"],
        }),
    )
    for name in ["auditor", "helper", "plugin0", "plugin1", "stamp0", "stamp1"]
]

genrule(
    name = "wrapper",
    srcs = select({
        "@platforms//os:linux": ["wrapper_linux.txt"],
        "//conditions:default": ["wrapper_other.txt"],
    }),
    outs = ["wrapper.sh"],
    cmd = "cp $< $@",
    executable = True,
)
