"""rules_java: the Java rules."""

java_binary = native.java_binary
java_import = native.java_import
java_library = native.java_library
java_lite_proto_library = native.java_lite_proto_library
java_package_configuration = native.java_package_configuration
java_plugin = native.java_plugin
java_proto_library = native.java_proto_library
java_runtime = native.java_runtime
java_test = native.java_test
java_toolchain = native.java_toolchain

java_single_jar = target("java_single_jar", labels = ["deploy_env"], outs = ["output"], toolchains = ["java"])

def _setting(name):
    """Returns options or tools that differ by release, and that name nothing in the main repository."""
    return unknown("%s//toolchains:%s" % (REPOSITORY, name))

BASE_JDK9_JVM_OPTS = _setting("base_jdk9_jvm_opts")
DEFAULT_JAVACOPTS = _setting("javacopts")
DEFAULT_TOOLCHAIN_CONFIGURATION = _setting("default")
JDK9_JVM_OPTS = _setting("jdk9_jvm_opts")
NONPREBUILT_TOOLCHAIN_CONFIGURATION = _setting("nonprebuilt")
PREBUILT_TOOLCHAIN_CONFIGURATION = _setting("prebuilt")
VANILLA_TOOLCHAIN_CONFIGURATION = _setting("vanilla")

def default_java_toolchain(name, toolchain_definition = True, exec_compatible_with = [], target_compatible_with = [], **kwargs):
    java_toolchain(name = name, **kwargs)

    # The second exists only for the default Java version, which differs by release.
    for suffix in ["_definition", "_default_definition"] if toolchain_definition else []:
        native.toolchain(
            name = name + suffix,
            toolchain = name,
            toolchain_type = Label("@bazel_tools//tools/jdk:toolchain_type"),
            exec_compatible_with = exec_compatible_with,
            target_compatible_with = target_compatible_with,
        )
