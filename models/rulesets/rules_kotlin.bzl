"""rules_kotlin: Kotlin on the JVM."""

ALIASES = ["io_bazel_rules_kotlin"]

def _jvm(kind, **kwargs):
    # Kotlin's toolchain is of no known family, so these may need any.
    return target(
        kind,
        labels = ["associates", "exported_compiler_plugins", "javac_opts", "kotlinc_opts", "resource_jars"],
        text = ["jvm_flags", "main_class", "module_name", "test_class"],
        outputs = ["%{name}.jar", "%{name}-sources.jar"],
        defaults = {"_runtime": Label("//kotlin/compiler:kotlin-stdlib")},
        **kwargs
    )

kt_jvm_binary = _jvm("kt_jvm_binary")
kt_jvm_library = _jvm("kt_jvm_library")
kt_jvm_test = _jvm("kt_jvm_test", test = True)

kt_compiler_plugin = target("kt_compiler_plugin", text = ["id", "options"])
kt_javac_options = target("kt_javac_options", toolchains = [])
kt_jvm_import = target("kt_jvm_import", labels = ["jar", "jars", "srcjar"])
kt_kotlinc_options = target("kt_kotlinc_options", toolchains = [])
kt_ksp_plugin = target("kt_ksp_plugin", text = ["processor_class"])

ktlint_config = target("ktlint_config", labels = ["editorconfig"], toolchains = [])
ktlint_fix = target("ktlint_fix", labels = ["config"], toolchains = ["java"])
ktlint_test = target("ktlint_test", test = True, labels = ["config"], toolchains = ["java"])
