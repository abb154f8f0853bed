"""rules_scala: Scala on the JVM."""

ALIASES = ["io_bazel_rules_scala"]

def _scala(kind, outputs = ["%{name}.jar", "%{name}_deploy.jar"], **kwargs):
    return target(
        kind,
        labels = [
            "classpath_resources",
            "external_jars",
            "jars",
            "java_compile_toolchain",
            "resource_jars",
            "runtime_jdk",
            "srcjar",
            "suite_label",
            "tests_from",
            "unused_dependency_checker_ignored_targets",
        ],
        text = ["javacopts", "jvm_flags", "main_class", "prefixes", "resource_strip_prefix", "scalacopts", "suffixes"],
        outputs = outputs,
        defaults = {"_scalac": Label("//scala:compiler")},
        toolchains = ["java", "cc"],
        **kwargs
    )

scala_binary = _scala("scala_binary")
scala_import = _scala("scala_import", outputs = [])
scala_junit_test = _scala("scala_junit_test", test = True)
scala_library = _scala("scala_library")
scala_macro_library = _scala("scala_macro_library")
scala_specs2_junit_test = scala_junit_test
scala_test = _scala("scala_test", test = True)
thrift_library = _scala("thrift_library", outputs = ["lib%{name}.jar"])

def _as_name(path):
    return "".join([c if c.isalnum() or c == "." else "_" for c in path.elems()])

def scala_test_suite(name, srcs = [], visibility = None, use_short_names = False, tags = [], **kwargs):
    tests = ["%s_%s" % (name, i + 1 if use_short_names else "test_suite_" + _as_name(src)) for i, src in enumerate(srcs)]
    for test, src in zip(tests, srcs):
        scala_test(name = test, srcs = [src], tags = tags, visibility = visibility, **kwargs)
    native.test_suite(name = name, tests = tests, tags = tags, visibility = visibility)
