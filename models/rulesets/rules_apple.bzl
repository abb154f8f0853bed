"""rules_apple: iOS and macOS bundles, their resources and their tests."""

ALIASES = ["build_bazel_rules_apple"]

_LABELS = [
    "additional_contents",
    "additional_linker_inputs",
    "alternate_icons",
    "app_clips",
    "app_icons",
    "app_intents",
    "avoid_deps",
    "base_bundle_id",
    "bundle_imports",
    "codesign_inputs",
    "dsym_imports",
    "entitlements",
    "exported_symbols_lists",
    "extensions",
    "framework_imports",
    "frameworks",
    "infoplists",
    "ipa_post_processor",
    "launch_images",
    "launch_storyboard",
    "launchdplists",
    "provisioning_profile",
    "runner",
    "settings_bundle",
    "shared_capabilities",
    "strings",
    "structured_resources",
    "targets",
    "test_coverage_manifest",
    "test_host",
    "umbrella_header",
    "version",
    "watch_application",
    "xcframework_imports",
    "xpc_services",
]

def _apple(kind, **kwargs):
    return target(
        kind,
        labels = _LABELS,
        text = ["bundle_id", "bundle_name", "executable_name", "families", "minimum_os_version", "test_filter"],
        defaults = {"_tools": Label("//tools:bundling")},
        **kwargs
    )

apple_bundle_import = _apple("apple_bundle_import")
apple_bundle_version = _apple("apple_bundle_version")
apple_dynamic_framework_import = _apple("apple_dynamic_framework_import")
apple_dynamic_xcframework_import = _apple("apple_dynamic_xcframework_import")
apple_resource_bundle = _apple("apple_resource_bundle")
apple_resource_group = _apple("apple_resource_group")
apple_static_framework_import = _apple("apple_static_framework_import")
apple_static_xcframework_import = _apple("apple_static_xcframework_import")
ios_application = _apple("ios_application")
ios_build_test = _apple("ios_build_test", test = True)
ios_extension = _apple("ios_extension")
ios_framework = _apple("ios_framework")
ios_static_framework = _apple("ios_static_framework")
ios_ui_test = _apple("ios_ui_test", test = True)
ios_unit_test = _apple("ios_unit_test", test = True)
macos_application = _apple("macos_application")
macos_build_test = _apple("macos_build_test", test = True)
macos_command_line_application = _apple("macos_command_line_application")
macos_ui_test = _apple("macos_ui_test", test = True)
macos_unit_test = _apple("macos_unit_test", test = True)
