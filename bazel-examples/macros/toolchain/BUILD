load(":defs.bzl", "heading_toolchain")

toolchain_type(
    name = "heading",
    visibility = ["//visibility:public"],
)

heading_toolchain(
    name = "shell",
    formatter = "heading.sh",
)

toolchain(
    name = "shell_toolchain",
    toolchain = ":shell",
    toolchain_type = ":heading",
)
