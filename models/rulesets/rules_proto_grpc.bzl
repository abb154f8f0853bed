"""rules_proto_grpc: messages and stubs in C++, Go, Java, JavaScript and Python. Since release 5 each language is a module."""

ALIASES = ["rules_proto_grpc_cpp", "rules_proto_grpc_go", "rules_proto_grpc_java", "rules_proto_grpc_js", "rules_proto_grpc_python"]

def _generated(kind, toolchains = []):
    return target(
        kind,
        labels = ["extra_plugins", "extra_protoc_files", "go_deps", "protos"],
        text = ["extra_protoc_args", "importpath", "include_prefix", "output_mode", "prefix_path", "strip_include_prefix"],
        defaults = {"_runtime": Label("//:runtime")},
        toolchains = ["proto", "cc"] + toolchains,
    )

cpp_grpc_compile = _generated("cpp_grpc_compile")
cpp_grpc_library = _generated("cc_library")
cpp_proto_compile = _generated("cpp_proto_compile")
cpp_proto_library = _generated("cc_library")

go_grpc_compile = _generated("go_grpc_compile", ["go"])
go_grpc_library = _generated("go_library", ["go"])
go_proto_compile = _generated("go_proto_compile", ["go"])
go_proto_library = _generated("go_library", ["go"])

java_grpc_compile = _generated("java_grpc_compile", ["java"])
java_grpc_library = _generated("java_library", ["java"])
java_proto_compile = _generated("java_proto_compile", ["java"])
java_proto_library = _generated("java_library", ["java"])

js_proto_compile = _generated("js_proto_compile", ["node"])
_js_library = _generated("js_library", ["node"])

def js_proto_library(deps = [], deps_repo = "@npm", **kwargs):
    # Before release 5, the runtime is one of the workspace's own npm packages.
    _js_library(deps = deps + [deps_repo + "//google-protobuf"], **kwargs)

python_grpc_compile = _generated("python_grpc_compile", ["python"])
python_grpc_library = _generated("py_library", ["python"])
python_proto_compile = _generated("python_proto_compile", ["python"])
python_proto_library = _generated("py_library", ["python"])
