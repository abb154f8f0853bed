"""The rules that are built into Bazel 7. Later releases load most of them from rulesets, with the same names."""

_CC = ["cc"]
_JAVA = ["java", "cc"]
_PYTHON = ["python", "cc"]

alias = target("alias", toolchains = [], transitions = [])
filegroup = target("filegroup", text = ["output_group", "path"], toolchains = [], transitions = [])
genquery = target("genquery", labels = ["scope"], text = ["expression", "opts"], toolchains = [])
genrule = target("genrule", outs = ["outs"], text = ["cmd_bash", "cmd_bat", "cmd_ps", "message"], toolchains = [], transitions = [])
starlark_doc_extract = target("starlark_doc_extract", outputs = ["%{name}.binaryproto", "%{name}.textproto"], toolchains = [])
test_suite = target("test_suite", labels = ["tests"], toolchains = [], transitions = [])

# Bazel leaves these rules out of wildcards, unless a target sets tags of its own.
_MANUAL = ["manual"]

config_feature_flag = target("config_feature_flag", text = ["allowed_values", "default_value"], tags = _MANUAL, toolchains = [])
config_setting = target("config_setting", text = ["define_values"], tags = _MANUAL, toolchains = [])
constraint_setting = target("constraint_setting", tags = _MANUAL, toolchains = [])
constraint_value = target("constraint_value", tags = _MANUAL, toolchains = [])
environment = target("environment", labels = ["fulfills"], tags = _MANUAL, toolchains = [])
environment_group = target("environment_group", labels = ["defaults", "environments"], toolchains = [])
label_flag = target("label_flag", labels = ["build_setting_default"], toolchains = [])
label_setting = target("label_setting", labels = ["build_setting_default"], toolchains = [])
platform = target("platform", labels = ["parents", "required_settings"], tags = _MANUAL, toolchains = [])
toolchain = target("toolchain", labels = ["target_settings", "toolchain", "toolchain_type"], tags = _MANUAL, toolchains = [])
toolchain_type = target("toolchain_type", toolchains = [])

action_listener = target("action_listener", labels = ["extra_actions"], toolchains = [])
extra_action = target("extra_action", toolchains = [])

def _cc(kind, labels = [], **kwargs):
    return target(
        kind,
        labels = ["additional_compiler_inputs", "additional_linker_inputs", "dynamic_deps", "implementation_deps"] + labels,
        text = ["conlyopts", "cxxopts", "include_prefix", "includes", "local_defines", "linkstatic", "strip_include_prefix"],
        toolchains = _CC,
        **kwargs
    )

_LINKED = ["%{name}.stripped", "%{name}.dwp"]

cc_binary = _cc("cc_binary", outputs = _LINKED, transitions = [])
cc_import = _cc("cc_import", ["interface_library", "pic_static_library", "shared_library", "static_library"], transitions = [])
cc_library = _cc("cc_library", transitions = [])
cc_shared_library = _cc("cc_shared_library", transitions = [])
cc_static_library = _cc("cc_static_library", transitions = [])
cc_test = _cc("cc_test", outputs = _LINKED, test = True, transitions = [])
j2objc_library = _cc("j2objc_library")
objc_import = _cc("objc_import", ["archives"])
objc_library = _cc("objc_library", ["non_arc_srcs"])

cc_host_toolchain_alias = target("cc_host_toolchain_alias", toolchains = _CC)
cc_libc_top_alias = target("cc_libc_top_alias", toolchains = _CC)
cc_toolchain = target("cc_toolchain", text = ["toolchain_identifier"], toolchains = [])
cc_toolchain_alias = target("cc_toolchain_alias", toolchains = _CC)
cc_toolchain_suite = target("cc_toolchain_suite", toolchains = [])
fdo_prefetch_hints = target("fdo_prefetch_hints", toolchains = [])
fdo_profile = target("fdo_profile", toolchains = [])
memprof_profile = target("memprof_profile", toolchains = [])
propeller_optimize = target("propeller_optimize", toolchains = [])

available_xcodes = target("available_xcodes", toolchains = [])
xcode_config = target("xcode_config", toolchains = [])
xcode_config_alias = target("xcode_config_alias", toolchains = [])
xcode_version = target("xcode_version", text = ["aliases", "version"], toolchains = [])

def _java(kind, labels = [], **kwargs):
    return target(
        kind,
        labels = ["exported_plugins", "proguard_specs"] + labels,
        text = ["custom_package", "javacopts", "jvm_flags", "main_class", "resource_strip_prefix", "test_class"],
        toolchains = _JAVA,
        **kwargs
    )

_LIBRARY_JARS = ["lib%{name}.jar", "lib%{name}-src.jar"]
_BINARY_JARS = ["%{name}.jar", "%{name}-src.jar", "%{name}_deploy-src.jar"]

java_binary = _java("java_binary", outputs = _BINARY_JARS + ["%{name}_deploy.jar", "%{name}_deploy.jar.unstripped"], transitions = [])
java_import = _java("java_import", ["jars", "srcjar"], transitions = [])
java_library = _java("java_library", outputs = _LIBRARY_JARS, transitions = [])
java_plugin = _java("java_plugin", outputs = _LIBRARY_JARS, transitions = [])
java_test = _java("java_test", outputs = _BINARY_JARS + ["%{name}_deploy.jar"], test = True, transitions = [])

java_package_configuration = target("java_package_configuration", toolchains = [])
java_plugins_flag_alias = target("java_plugins_flag_alias", toolchains = [])
java_runtime = target("java_runtime", toolchains = [])
java_toolchain = target("java_toolchain", toolchains = [])

_ANDROID_INPUTS = ["assets", "manifest", "resource_files"]
_RESOURCES = ["%{name}.srcjar", "%{name}_resources.jar", "%{name}_symbols/R.txt"]
_PROGUARDED = ["%{name}_proguard.jar", "%{name}_proguard.config", "%{name}_proguard.map"]

aar_import = _java("aar_import", ["aar", "srcjar"])
android_binary = _java(
    "android_binary",
    _ANDROID_INPUTS,
    outputs = ["%{name}.apk", "%{name}_unsigned.apk", "%{name}_deploy.jar"] + _PROGUARDED,
)
android_instrumentation_test = _java("android_instrumentation_test", test = True)
android_library = _java("android_library", _ANDROID_INPUTS, outputs = _LIBRARY_JARS + ["%{name}.aar"] + _RESOURCES)
android_local_test = _java("android_local_test", _ANDROID_INPUTS, outputs = _BINARY_JARS + ["%{name}_deploy.jar"], test = True)

android_device = target("android_device", toolchains = [])
android_sdk = target("android_sdk", toolchains = [])
android_tools_defaults_jar = target("android_tools_defaults_jar", toolchains = _JAVA)

proto_lang_toolchain = target("proto_lang_toolchain", text = ["command_line"], toolchains = [])
proto_library = target("proto_library", text = ["import_prefix", "strip_import_prefix"], toolchains = ["proto", "cc"], transitions = [])
cc_proto_library = target("cc_proto_library", toolchains = ["proto"] + _CC, transitions = [])

_JAVA_RUNTIME = {"_runtime": "@protobuf//:protobuf_java"}

java_lite_proto_library = target("java_lite_proto_library", defaults = _JAVA_RUNTIME, toolchains = ["proto"] + _JAVA, transitions = [])
java_proto_library = target("java_proto_library", defaults = _JAVA_RUNTIME, toolchains = ["proto"] + _JAVA, transitions = [])

_PYTHON_TEXT = ["imports", "python_version", "srcs_version"]

py_binary = target("py_binary", labels = ["main"], text = _PYTHON_TEXT, toolchains = _PYTHON, transitions = ["config_settings"])
py_library = target("py_library", text = _PYTHON_TEXT, toolchains = _PYTHON, transitions = [])
py_runtime = target("py_runtime", labels = ["files", "interpreter"], toolchains = [])
py_test = target("py_test", test = True, labels = ["main"], text = _PYTHON_TEXT, toolchains = _PYTHON, transitions = ["config_settings"])

sh_binary = target("sh_binary", toolchains = ["sh"], transitions = [])
sh_library = target("sh_library", toolchains = [], transitions = [])
sh_test = target("sh_test", test = True, toolchains = ["sh"], transitions = [])
