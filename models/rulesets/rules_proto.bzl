"""rules_proto: the older home of the language-neutral protobuf rules."""

proto_lang_toolchain = native.proto_lang_toolchain
proto_library = native.proto_library

proto_descriptor_set = target("proto_descriptor_set", toolchains = ["proto"])

_proto_toolchain = target("proto_toolchain", labels = ["proto_compiler"], toolchains = [])

def proto_toolchain(name, proto_compiler, exec_compatible_with = []):
    _proto_toolchain(name = name, proto_compiler = proto_compiler)
    native.toolchain(
        name = name + "_toolchain",
        exec_compatible_with = exec_compatible_with,
        toolchain = name,
        toolchain_type = Label("//proto:toolchain_type"),
    )
