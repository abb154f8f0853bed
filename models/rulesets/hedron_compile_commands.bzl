"""hedron_compile_commands: writes compile_commands.json."""

# It asks Bazel about `targets` when it runs, and does not depend on them.
refresh_compile_commands = target(
    "py_binary",
    text = ["exclude_headers", "targets"],
    defaults = {"_print_args": Label("//:print_args")},
    toolchains = ["python", "cc"],
)
