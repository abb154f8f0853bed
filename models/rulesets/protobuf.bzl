"""protobuf: proto_library and the libraries generated from it."""

load("@rules_proto//:model.bzl", _descriptor_set = "proto_descriptor_set", _toolchain = "proto_toolchain")

ALIASES = ["com_google_protobuf"]

cc_proto_library = native.cc_proto_library
java_lite_proto_library = native.java_lite_proto_library
java_proto_library = native.java_proto_library
proto_lang_toolchain = native.proto_lang_toolchain
proto_library = native.proto_library

proto_descriptor_set = _descriptor_set
proto_toolchain = _toolchain

def _generated(kind, toolchains):
    return target(kind, defaults = {"_runtime": Label("//:runtime")}, toolchains = toolchains)

py_proto_library = _generated("py_proto_library", ["proto", "python", "cc"])
upb_c_proto_library = _generated("upb_c_proto_library", ["proto", "cc"])
upb_minitable_proto_library = _generated("upb_minitable_proto_library", ["proto", "cc"])
upb_proto_reflection_library = _generated("upb_proto_reflection_library", ["proto", "cc"])
