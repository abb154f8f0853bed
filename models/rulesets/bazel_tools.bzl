"""bazel_tools: the repository that is built into Bazel."""

load(
    "@rules_java//:model.bzl",
    _BASE_JDK9_JVM_OPTS = "BASE_JDK9_JVM_OPTS",
    _DEFAULT_JAVACOPTS = "DEFAULT_JAVACOPTS",
    _DEFAULT_TOOLCHAIN_CONFIGURATION = "DEFAULT_TOOLCHAIN_CONFIGURATION",
    _JDK9_JVM_OPTS = "JDK9_JVM_OPTS",
    _NONPREBUILT_TOOLCHAIN_CONFIGURATION = "NONPREBUILT_TOOLCHAIN_CONFIGURATION",
    _PREBUILT_TOOLCHAIN_CONFIGURATION = "PREBUILT_TOOLCHAIN_CONFIGURATION",
    _VANILLA_TOOLCHAIN_CONFIGURATION = "VANILLA_TOOLCHAIN_CONFIGURATION",
    _default_java_toolchain = "default_java_toolchain",
)

BASE_JDK9_JVM_OPTS = _BASE_JDK9_JVM_OPTS
DEFAULT_JAVACOPTS = _DEFAULT_JAVACOPTS
DEFAULT_TOOLCHAIN_CONFIGURATION = _DEFAULT_TOOLCHAIN_CONFIGURATION
JDK9_JVM_OPTS = _JDK9_JVM_OPTS
NONPREBUILT_TOOLCHAIN_CONFIGURATION = _NONPREBUILT_TOOLCHAIN_CONFIGURATION
PREBUILT_TOOLCHAIN_CONFIGURATION = _PREBUILT_TOOLCHAIN_CONFIGURATION
VANILLA_TOOLCHAIN_CONFIGURATION = _VANILLA_TOOLCHAIN_CONFIGURATION
default_java_toolchain = _default_java_toolchain

java_library_srcs = target("_java_library_srcs", toolchains = [])
py_runtime_pair = target("py_runtime_pair", labels = ["py2_runtime", "py3_runtime"], toolchains = [])

CPP_TOOLCHAIN_TYPE = "@bazel_tools//tools/cpp:toolchain_type"

def use_cpp_toolchain(mandatory = False):
    return [CPP_TOOLCHAIN_TYPE]

use_cc_toolchain = use_cpp_toolchain
