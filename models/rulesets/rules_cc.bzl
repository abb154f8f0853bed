"""rules_cc: the C, C++ and Objective-C rules, and the rules that describe toolchains."""

cc_binary = native.cc_binary
cc_import = native.cc_import
cc_library = native.cc_library
cc_proto_library = native.cc_proto_library
cc_shared_library = native.cc_shared_library
cc_test = native.cc_test
cc_toolchain_suite = native.cc_toolchain_suite
objc_import = native.objc_import
objc_library = native.objc_library

cc_static_library = target("cc_static_library", toolchains = ["cc"], transitions = [])

cc_flags_supplier = target("cc_flags_supplier", toolchains = ["cc"])
cc_toolchain_alias = target("cc_toolchain_alias", toolchains = ["cc"])
compiler_flag = target("compiler_flag", toolchains = ["cc"])
fdo_prefetch_hints = target("fdo_prefetch_hints", labels = ["profile"], toolchains = [])
fdo_profile = target("fdo_profile", labels = ["profile", "proto_profile", "memprof_profile"], toolchains = [])
memprof_profile = target("memprof_profile", labels = ["profile"], toolchains = [])
propeller_optimize = target("propeller_optimize", labels = ["cc_profile", "ld_profile"], toolchains = [])

def use_cc_toolchain(mandatory = False):
    return ["@bazel_tools//tools/cpp:toolchain_type"]

use_cpp_toolchain = use_cc_toolchain

CC_TOOLCHAIN_TYPE = "@bazel_tools//tools/cpp:toolchain_type"
CC_TOOLCHAIN_ATTRS = {}

# Parts of a toolchain

_PART_LABELS = [
    "actions",
    "all_of",
    "allowlist_include_directories",
    "arg_labels",
    "artifact_name_patterns",
    "capabilities",
    "category",
    "enabled_features",
    "implies",
    "known_features",
    "mutually_exclusive",
    "nested",
    "none_of",
    "overrides",
    "requires_any_of",
    "tool_map",
]

def _part(kind):
    return target(kind, labels = _PART_LABELS, text = ["action_name", "compiler", "cpu", "feature_name"], toolchains = [])

def _part_with_args(kind):
    # On these rules `args` holds labels, while everywhere else it is text.
    declare = _part(kind)
    return lambda args = [], **kwargs: declare(arg_labels = args, **kwargs)

cc_action_type = _part("cc_action_type")
cc_action_type_set = _part("cc_action_type_set")
cc_args = _part("_cc_args")
cc_args_list = _part_with_args("cc_args_list")
cc_artifact_name_pattern = _part("cc_artifact_name_pattern")
cc_feature = _part_with_args("cc_feature")
cc_feature_constraint = _part("cc_feature_constraint")
cc_feature_set = _part("cc_feature_set")
cc_make_variable = _part("cc_make_variable")
cc_mutually_exclusive_category = _part("cc_mutually_exclusive_category")
cc_nested_args = _part("_cc_nested_args")
cc_tool = _part("_cc_tool")
cc_tool_capability = _part("cc_tool_capability")

_tool_map = _part("_cc_tool_map")
_toolchain_config = _part_with_args("cc_toolchain_config")

def cc_tool_map(name, tools, **kwargs):
    _tool_map(name = name, actions = tools.keys(), tools = tools.values(), **kwargs)

def cc_toolchain(name, **kwargs):
    # Two files export this name: the classic rule, and a macro that takes a tool map.
    if "tool_map" not in kwargs:
        native.cc_toolchain(name = name, **kwargs)
        return
    config = "_%s_config" % name
    direct = ["dynamic_runtime_lib", "libc_top", "module_map", "static_runtime_lib", "visibility"]
    _toolchain_config(name = config, **{k: v for k, v in kwargs.items() if k not in direct})
    native.cc_toolchain(name = name, toolchain_config = config, **{k: v for k, v in kwargs.items() if k in direct})
