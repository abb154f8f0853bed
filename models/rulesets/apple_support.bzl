"""apple_support: the rules that describe Xcode."""

ALIASES = ["build_bazel_apple_support"]

available_xcodes = target("available_xcodes", labels = ["default", "versions"], toolchains = [])
xcode_config = target("xcode_config", labels = ["default", "local_versions", "remote_versions", "versions"], toolchains = [])
xcode_version = target("xcode_version", text = ["aliases", "version"], toolchains = [])
