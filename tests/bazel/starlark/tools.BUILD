load("//rules:rules.bzl", "compiler")

exports_files(glob(["stamp*"]))

toolchain_type(name = "type", visibility = ["//visibility:public"])

compiler(name = "first", src = "compiler0.txt")  # compiler

compiler(name = "second", src = "compiler1.txt")

toolchain(name = "toolchain0", toolchain = ":first", toolchain_type = ":type")

toolchain(name = "toolchain1", toolchain = ":second", toolchain_type = ":type")
