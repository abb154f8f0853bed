"""rules_android: the Android rules."""

ALIASES = ["build_bazel_rules_android"]

aar_import = native.aar_import
android_binary = native.android_binary
android_library = native.android_library
android_local_test = native.android_local_test
