"""Rules with no transition and no toolchain. Each reads another part of the configuration."""

load(":common.bzl", "ANYWHERE", "ATTRS", "collect", "run", "test_info")
load(":constants.bzl", "FLAVOURS", "LIBRARY_VERSION")
load(":settings.bzl", "Setting")

def _library_impl(ctx):
    return [DefaultInfo(files = collect(ctx, LIBRARY_VERSION))]

library = rule(_library_impl, attrs = ATTRS)

def _flavoured_impl(ctx):
    return [DefaultInfo(files = collect(ctx, [FLAVOURS.get(ctx.var.get("flavour")), ctx.features]))]

flavoured = rule(_flavoured_impl, attrs = ATTRS)

def _optimized_impl(ctx):
    files = collect(ctx, [ctx.fragments.cpp.copts, ctx.fragments.cpp.linkopts])
    return [DefaultInfo(files = run(ctx, files, use_default_shell_env = True))]

optimized = rule(_optimized_impl, attrs = ATTRS, fragments = ["cpp"])

def _portable_impl(ctx):
    is_musl = ctx.target_platform_has_constraint(ctx.attr._musl[platform_common.ConstraintValueInfo])
    return [DefaultInfo(files = collect(ctx, is_musl, [ctx.attr._plugin]))]

portable = rule(
    _portable_impl,
    attrs = ATTRS | {
        "_musl": attr.label(default = "//config:musl"),
        "_plugin": attr.label(default = "//config:plugin"),
    },
)

def _stamped_impl(ctx):
    files = collect(ctx, [ctx.attr.width, ctx.attr._level[Setting].value], [ctx.attr._stamp])
    ctx.actions.run(executable = "touch", inputs = files, outputs = [ctx.outputs.out])

stamped = rule(
    _stamped_impl,
    attrs = ATTRS | {
        "width": attr.int(default = 0),  # flip
        "_level": attr.label(default = "//config:level"),
        "_stamp": attr.label(default = "//tools:stamp0", cfg = "exec"),  # flip
    },
    outputs = {"out": "%{name}.out"},
)

Audit = provider(fields = ["files"])

def _audit_impl(target, ctx):
    return [Audit(files = ctx.attr._auditor[DefaultInfo].files)]

_audit = aspect(
    _audit_impl,
    attr_aspects = ["deps"],
    attrs = {"_auditor": attr.label(default = "//tools:auditor", cfg = "exec")},
)

def _audited_impl(ctx):
    audits = [dep[Audit].files for dep in ctx.attr.deps if Audit in dep]
    return [DefaultInfo(files = depset(transitive = [collect(ctx, None)] + audits))]

audited = rule(_audited_impl, attrs = ATTRS | {"deps": attr.label_list(allow_files = True, aspects = [_audit])})

def _check_impl(ctx):
    return test_info(ctx, collect(ctx, 0))  # flip

check_test = rule(_check_impl, attrs = ATTRS, exec_groups = ANYWHERE, test = True)
