"""A toolchain that supplies the program which formats headings."""

def _heading_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(formatter = ctx.file.formatter)]

heading_toolchain = rule(
    implementation = _heading_toolchain_impl,
    attrs = {"formatter": attr.label(allow_single_file = True, mandatory = True, cfg = "exec")},
)
