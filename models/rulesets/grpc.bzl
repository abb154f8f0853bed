"""gRPC: C++ and Python stubs."""

ALIASES = ["com_github_grpc_grpc"]

def _generator(kind, toolchains = []):
    return target(
        kind,
        labels = ["grpc_library", "plugin"],
        text = ["flags", "imports", "strip_prefixes"],
        defaults = {"_compiler": Label("//src/compiler:plugins")},
        toolchains = ["proto", "cc"] + toolchains,
    )

generate_cc = _generator("_generate_cc")
py_grpc_library = _generator("_generate_pb2_grpc_src", ["python"])
py_proto_library = _generator("py_proto_library", ["python"])

def cc_grpc_library(name, srcs, deps, proto_only = False, grpc_only = False, **kwargs):
    if not grpc_only:
        # In this older form `srcs` is a .proto file, and each of `deps` is another such library.
        # Older releases start the names of these two helpers with an underscore.
        messages = name if proto_only else name + "_cc_proto"
        native.proto_library(name = name + "_only", srcs = srcs, deps = ["%s_only" % dep for dep in deps])
        native.cc_proto_library(name = messages, deps = [name + "_only"])
        srcs, deps = [name + "_only"], deps + [messages]
    if not proto_only:
        stubs = "_%s_grpc_codegen" % name
        generate_cc(name = stubs, srcs = srcs, **kwargs)
        native.cc_library(name = name, srcs = [stubs], deps = deps + [Label("//:grpc++_codegen_proto")])
