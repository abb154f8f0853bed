"""Renders text files as a page."""

_HEADING = "//toolchain:heading"

def _page_impl(ctx):
    formatter = ctx.toolchains[_HEADING].formatter
    outputs = [ctx.outputs.page, ctx.outputs.words]
    args = ctx.actions.args()
    args.add(formatter)
    args.add(ctx.attr.title)
    args.add_all(outputs)
    args.add_all(ctx.files.srcs)
    ctx.actions.run(
        executable = ctx.executable._render,
        arguments = [args],
        inputs = ctx.files.srcs,
        tools = [formatter],
        outputs = outputs,
        toolchain = _HEADING,
        use_default_shell_env = True,
    )

page = rule(
    implementation = _page_impl,
    attrs = {
        "srcs": attr.label_list(allow_files = [".txt"], allow_empty = False),
        "title": attr.string(mandatory = True),
        "_render": attr.label(
            default = "//rules:render.sh",
            allow_single_file = True,
            executable = True,
            cfg = "exec",
        ),
    },
    outputs = {
        "page": "%{name}.page",
        "words": "%{name}.words",
    },
    toolchains = [_HEADING],
)
