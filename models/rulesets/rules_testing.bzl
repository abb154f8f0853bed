"""rules_testing: analysis tests, and suites named after their functions."""

load("@bazel_skylib//:model.bzl", "write_file", _analysistest = "analysistest", _loadingtest = "loadingtest", _unittest = "unittest")

analysistest = _analysistest
loadingtest = _loadingtest
unittest = _unittest

PREVENT_IMPLICIT_BUILDING_TAGS = ["manual", "nobuilder"]
PREVENT_IMPLICIT_BUILDING = {"tags": PREVENT_IMPLICIT_BUILDING_TAGS}

def _make_testing_aspect(aspects = []):
    return aspect(implementation = lambda _target, _ctx: [], requires = aspects)

testing_aspect = _make_testing_aspect()

def _attribute_for(value):
    if type(value) == "list":
        return attr.label_list
    return attr.label_keyed_string_dict if type(value) == "dict" else attr.label

def analysis_test(
        name,
        impl,
        target = None,
        targets = None,
        attrs = {},
        attr_values = {},
        testing_aspect = testing_aspect,
        extra_target_under_test_aspects = [],
        provider_subject_factories = [],
        **options):
    subjects = targets or {"target": target}
    aspects = extra_target_under_test_aspects + [testing_aspect]
    schema = {"_options": attr.string(default = str(options))}
    for key, spec in ({k: {"@attr": _attribute_for(v)} for k, v in subjects.items()} | attrs).items():
        if type(spec) == "dict":
            # A dict describes an attribute. Its "@" keys are not arguments of the constructor.
            arguments = {k: v for k, v in spec.items() if not k.startswith("@")}
            arguments["aspects"] = aspects + spec.get("aspects", [])
            settings = [options.get("config_settings"), spec.get("@config_settings")]
            if any(settings):
                arguments["cfg"] = analysis_test_transition(settings = settings)
            spec = spec.get("@attr", attr.label)(**arguments)
        schema[key] = spec

    # The closure makes the subject factories part of the test's definition.
    def implementation(ctx):
        return impl(ctx, provider_subject_factories)

    tags = list(attr_values.get("tags") or []) + ["starlark_analysis_test"]
    testing.analysis_test(
        name = name,
        implementation = implementation,
        attrs = schema,
        attr_values = attr_values | subjects | {"tags": tags},
    )

def unit_test(name, impl, attrs = {}):
    analysis_test(name = name, impl = impl, target = Label("//lib:stub"), attrs = attrs)

def _test_name(function):
    # str() gives "<function _name from //pkg:file.bzl>".
    return str(function).split(" ")[1].rstrip(">").strip("_")

def test_suite(name, tests = [], basic_tests = [], test_kwargs = {}):
    names = []
    for declare in tests:
        names.append(_test_name(declare))
        declare(name = _test_name(declare), **test_kwargs)
    for impl in basic_tests:
        names.append(_test_name(impl))
        unit_test(name = _test_name(impl), impl = impl, **test_kwargs)
    native.test_suite(name = name, tests = names)

def merge_kwargs(*kwargs):
    merged = {}
    for arguments in kwargs:
        for key, value in arguments.items():
            merged[key] = merged.get(key, []) + value if type(value) == "list" else value
    return merged

def helper_target(rule, **kwargs):
    rule(**merge_kwargs(kwargs, PREVENT_IMPLICIT_BUILDING))

def empty_file(name):
    write_file(name = "write_" + name, out = name)
    return name

_skip_test = target("_skip_test", test = True, toolchains = [])

def skip_test(name):
    _skip_test(name = name, target_compatible_with = [Label("@platforms//:incompatible")])

force_exec_config = target("force_exec_config", toolchains = [])

util = struct(
    empty_file = empty_file,
    force_exec_config = force_exec_config,
    helper_target = helper_target,
    make_testing_aspect = _make_testing_aspect,
    merge_kwargs = merge_kwargs,
    runfiles_map = unknown(),
    runfiles_paths = unknown(),
    short_paths = unknown(),
    skip_test = skip_test,
    testing_aspect = testing_aspect,
)
