"""rules_go: the Go rules."""

ALIASES = ["io_bazel_rules_go"]

_LABELS = ["cdeps", "embed", "embedsrcs", "pgoprofile"]
_TEXT = [
    "basename",
    "clinkopts",
    "cppopts",
    "cxxopts",
    "gc_goopts",
    "gc_linkopts",
    "goarch",
    "goos",
    "gotags",
    "importmap",
    "importpath",
    "importpath_aliases",
    "linkmode",
    "msan",
    "out",
    "pure",
    "race",
    "rundir",
    "static",
    "x_defs",
]

def _go(kind, labels = [], toolchains = [], **kwargs):
    return target(kind, labels = _LABELS + labels, text = _TEXT, toolchains = ["go", "cc"] + toolchains, **kwargs)

go_binary = _go("go_binary", transitions = ["goarch", "goos"])
go_cross_binary = _go("go_cross_binary", labels = ["platform", "target"])
go_library = _go("go_library", transitions = [])
go_path = _go("go_path")
go_reset_target = _go("go_reset_target", labels = ["dep"])
go_source = _go("go_source", transitions = [])
go_test = _go("go_test", test = True, transitions = ["goarch", "goos"])
go_tool_library = _go("go_tool_library")

_proto_compiler = _go("_go_proto_compiler", labels = ["plugin"], toolchains = ["proto"])

def go_proto_compiler(name, plugin = None, **kwargs):
    go_reset_target(name = name + "_reset_plugin_", dep = plugin or Label("//proto:plugin"))
    _proto_compiler(name = name, plugin = name + "_reset_plugin_", **kwargs)

go_proto_library = _go(
    "go_proto_library",
    labels = ["compiler", "compilers", "proto", "protos"],
    defaults = {"_runtime": Label("//proto:go_proto")},
    toolchains = ["proto"],
)
go_grpc_library = go_proto_library

TOOLS_NOGO = [str(Label("//go/tools:analyzers"))]

_nogo = _go("_nogo", labels = ["config"])

def nogo(name, visibility = None, tags = [], **kwargs):
    # The alias does not get the caller's tags.
    native.alias(name = name, actual = name + "_actual", tags = [], visibility = visibility)
    _nogo(name = name + "_actual", tags = tags + ["manual"], **kwargs)

gomock = target(
    "_gomock_source",
    labels = ["copyright_file", "library", "mockgen_tool", "source"],
    text = ["imports", "interfaces", "mock_names", "package", "self_package", "source_importpath"],
    outs = ["out"],
    defaults = {"_mockgen": Label("//extras/gomock:mockgen")},
    toolchains = ["go", "cc"],
)

def go_bazel_test(rule_files = None, data = [], tags = [], **kwargs):
    go_test(data = data + (rule_files or [Label("//:all_files")]), tags = tags + ["local", "exclusive"], **kwargs)

# The arguments of `rule()` for `go_test`, from which projects define a test rule with a transition of their own.
go_test_kwargs = {
    "implementation": unknown("go_test"),
    "attrs": {name: attr.label_list() for name in ["cdeps", "data", "deps", "embed", "embedsrcs", "srcs"]} | {
        "_go_context_data": attr.label(default = "//:go_context_data"),
        # The other attributes vary with the release.
        "_others": unknown("attributes"),
    },
    "test": True,
    "toolchains": [Label("//go:toolchain"), "@bazel_tools//tools/cpp:toolchain_type"],
}
