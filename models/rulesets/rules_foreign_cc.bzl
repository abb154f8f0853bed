"""rules_foreign_cc: libraries built by another build system."""

def _foreign(kind):
    # The build tools come from toolchains of no known family, so these may need any.
    return target(
        kind,
        labels = ["additional_inputs", "additional_tools", "build_data", "dynamic_deps", "lib_source", "tools_deps"],
        text = [
            "cache_entries",
            "configure_command",
            "configure_options",
            "includes",
            "install_prefix",
            "lib_name",
            "out_bin_dir",
            "out_binaries",
            "out_include_dir",
            "out_lib_dir",
            "out_shared_libs",
            "out_static_libs",
            "targets",
            "working_directory",
        ],
    )

boost_build = _foreign("boost_build")
cmake = _foreign("cmake")
configure_make = _foreign("configure_make")
make = _foreign("make")
meson = _foreign("meson")
ninja = _foreign("ninja")
