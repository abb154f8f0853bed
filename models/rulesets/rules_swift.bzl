"""rules_swift: the Swift rules."""

ALIASES = ["build_bazel_rules_swift"]

def _swift(kind, **kwargs):
    return target(
        kind,
        labels = [
            "additional_linker_inputs",
            "archives",
            "exclude_hdrs",
            "malloc",
            "module_map",
            "private_deps",
            "swiftc_inputs",
            "swiftdoc",
            "swiftinterface",
            "swiftmodule",
        ],
        text = ["generated_header_name", "module_name", "package_name"],
        defaults = {"_worker": Label("//tools/worker")},
        **kwargs
    )

swift_binary = _swift("swift_binary")
swift_compiler_plugin = _swift("swift_compiler_plugin")
swift_import = _swift("swift_import")
swift_interop_hint = _swift("swift_interop_hint")
swift_library = _swift("swift_library")
swift_library_group = _swift("swift_library_group")
swift_test = _swift("swift_test", test = True)
