"""with_cfg.bzl: wraps a rule or macro so that it builds with other settings."""

# No helper target that is left out has a source file of its own.
SHOWS_EVERY_SOURCE = True

ALIASES = ["with_cfg"]

original_settings = target("original_settings", toolchains = [])

_transition = target("transitioning_alias", text = ["settings"], toolchains = [])
_frontend = target("_frontend_executable", toolchains = [])
_frontend_test = target("_frontend_test", test = True, toolchains = [])

_FRONTEND_ATTRIBUTES = ["flaky", "local", "shard_count", "size", "target_compatible_with", "testonly", "timeout"]

def _value(setting, value):
    # These settings take target patterns and lists with commas, which only an unknown is searched for.
    return unknown(value) if setting in ["extra_execution_platforms", "extra_toolchains"] else value

def _declare_transition(steps, **kwargs):
    # A value may be a label, such as a platform, so each gets an attribute of its own.
    values = {"value_%d" % i: _value(*step[1:]) for i, step in enumerate(steps)}
    _transition(settings = ["%s %s" % step[:2] for step in steps], **(values | kwargs))

def _build(kind, steps):
    # with_cfg too knows a test by the name in str(kind), such as "<rule cc_test>".
    kind_name = str(kind).partition(" from ")[0].rstrip(">")
    frontend = _frontend_test if kind_name.endswith(("_test", "_test_macro")) else _frontend

    def wrapper(name, tags = None, visibility = None, **kwargs):
        inner = "%s_/%s" % (name, name.split("/")[-1])
        kind(name = inner, tags = [t for t in tags or [] if t != "manual"] + ["manual"], **kwargs)
        _declare_transition(steps, name = name + "_with_cfg", exports = inner)
        shared = {k: v for k, v in kwargs.items() if k in _FRONTEND_ATTRIBUTES}
        frontend(name = name, exports = name + "_with_cfg", tags = tags, visibility = visibility, **shared)

    return wrapper, lambda **kwargs: _declare_transition(steps, **kwargs)

def _record(kind, steps, *step):
    steps.append(step)
    return _builder(kind, steps)

def _builder(kind, steps):
    return struct(
        build = lambda: _build(kind, list(steps)),
        clone = lambda: _builder(kind, list(steps)),
        extend = lambda setting, value: _record(kind, steps, "extend", setting, value),
        reset_on_attrs = lambda *attrs: _record(kind, steps, "reset", attrs, None),
        resettable = lambda label: _record(kind, steps, "resettable", "", label),
        set = lambda setting, value: _record(kind, steps, "set", setting, value),
    )

def with_cfg(kind, **options):
    return _builder(kind, [("option", name, value) for name, value in options.items()])
