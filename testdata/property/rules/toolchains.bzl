"""A toolchain, and the ways in which a rule can ask for one."""

load(":common.bzl", "ATTRS", "collect", "run")

def _tool_impl(ctx):
    return [platform_common.ToolchainInfo(files = collect(ctx, None))]

tool = rule(_tool_impl, attrs = ATTRS)

def _compiled_impl(ctx):
    files = [collect(ctx, None), ctx.toolchains["//config:compiler"].files]
    return [DefaultInfo(files = run(ctx, depset(transitive = files)))]

compiled = rule(_compiled_impl, attrs = ATTRS, toolchains = ["//config:compiler"])

def _linted_impl(ctx):
    linter = ctx.toolchains["//config:linter"]
    return [DefaultInfo(files = depset(transitive = [collect(ctx, None)] + ([linter.files] if linter else [])))]

linted = rule(
    _linted_impl,
    attrs = ATTRS,
    toolchains = [config_common.toolchain_type("//config:linter", mandatory = False)],
)

def _linked_impl(ctx):
    files = [collect(ctx, None), ctx.exec_groups["link"].toolchains["//config:compiler"].files]
    return [DefaultInfo(files = run(ctx, depset(transitive = files), exec_group = "link"))]

linked = rule(_linked_impl, attrs = ATTRS, exec_groups = {"link": exec_group(toolchains = ["//config:compiler"])})
