"""rules_sass: style sheets."""

ALIASES = ["io_bazel_rules_sass"]

npm_sass_library = target("npm_sass_library", toolchains = [])
sass_library = target("sass_library", toolchains = [])

def _outputs(src, output_name, output_dir, sourcemap):
    css = output_name or src.name.rpartition(".")[0] + ".css"
    if output_dir:
        css = output_dir + "/" + css
    return [css] if sourcemap == False else [css, css + ".map"]

sass_binary = target(
    "sass_binary",
    text = ["include_paths", "module_mappings", "output_dir", "output_name", "output_style"],
    outputs = _outputs,
)
