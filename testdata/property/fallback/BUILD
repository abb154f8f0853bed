load("//rules:toolchains.bzl", "tool")

tool(name = "tool", srcs = ["fallback0.txt"])  # flip

toolchain(name = "fallback", toolchain = ":tool", toolchain_type = "//config:compiler")
