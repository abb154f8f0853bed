"""Rules that build their dependencies, or themselves, in another configuration."""

load(":common.bzl", "ANYWHERE", "ATTRS", "collect", "test_info")
load(":constants.bzl", "BOARD")

_PLATFORMS = "//command_line_option:platforms"

def _to(implementation, output):
    return transition(implementation = implementation, inputs = [], outputs = [output])

def _impl(ctx):
    return [DefaultInfo(files = collect(ctx, None))]

def _with_deps_in(cfg, **attrs):
    return rule(_impl, attrs = ATTRS | attrs | {"deps": attr.label_list(allow_files = True, cfg = cfg)})

_to_attribute = _to(lambda settings, attr: {_PLATFORMS: str(attr.platform)}, _PLATFORMS)

_to_number = _to(lambda settings, attr: {_PLATFORMS: "//platforms:p%d" % (attr.salt % 4)}, _PLATFORMS)

_to_both = _to(lambda settings, attr: [{_PLATFORMS: "//platforms:p2"}, {_PLATFORMS: "//platforms:p3"}], _PLATFORMS)

for_board = _with_deps_in(_to(lambda settings, attr: {_PLATFORMS: BOARD}, _PLATFORMS))

for_platform = _with_deps_in(_to_attribute, platform = attr.label())

for_number = _with_deps_in(_to_number)

for_both = _with_deps_in(_to_both)

in_safe_mode = _with_deps_in(_to(lambda settings, attr: {"//config:mode": "safe"}, "//config:mode"))

def _mode_of_level(settings, attr):
    return {"//config:mode": "safe" if settings["//config:level"] > 0 else "quick"}  # flip

by_level = _with_deps_in(transition(implementation = _mode_of_level, inputs = ["//config:level"], outputs = ["//config:mode"]))

def _test_impl(ctx):
    return test_info(ctx, collect(ctx, None))

cross_test = rule(_test_impl, attrs = ATTRS, cfg = _to_number, exec_groups = ANYWHERE, test = True)
