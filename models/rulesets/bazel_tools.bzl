"""bazel_tools: the repository that is built into Bazel."""

py_runtime_pair = target("py_runtime_pair", labels = ["py2_runtime", "py3_runtime"], toolchains = [])

CPP_TOOLCHAIN_TYPE = "@bazel_tools//tools/cpp:toolchain_type"

def use_cpp_toolchain(mandatory = False):
    return [CPP_TOOLCHAIN_TYPE]

use_cc_toolchain = use_cpp_toolchain
