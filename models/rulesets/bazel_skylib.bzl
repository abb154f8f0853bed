"""Skylib: the helper library, the test frameworks and the general rules."""

# No helper target that is left out has a source file of its own.
SHOWS_EVERY_SOURCE = True

# Plain values

def _add_dicts(*dictionaries, **kwargs):
    merged = {}
    for dictionary in dictionaries + (kwargs,):
        merged.update(dictionary)
    return merged

dicts = struct(
    add = _add_dicts,
    omit = lambda dictionary, keys: {k: v for k, v in dictionary.items() if k not in keys},
    pick = lambda dictionary, keys: {k: dictionary[k] for k in keys if k in dictionary},
)

def _before_each(separator, iterable):
    return [item for element in iterable for item in (separator, element)]

def _after_each(separator, iterable):
    return [item for element in iterable for item in (element, separator)]

collections = struct(
    after_each = _after_each,
    before_each = _before_each,
    uniq = lambda iterable: list({element: None for element in iterable}),
)

def _basename(p):
    return p.split("/")[-1]

def _dirname(p):
    directory = p[:p.rfind("/") + 1]
    return "/" if directory == "/" else directory.rstrip("/")

def _is_absolute(path):
    return path[:1] == "/" or (len(path) > 2 and path[1] == ":")

def _join(path, *others):
    for other in others:
        if _is_absolute(other):
            path = other
        else:
            path += other if path == "" or path.endswith("/") else "/" + other
    return path

def _normalize(path):
    slashes = len(path) - len(path.lstrip("/"))
    root = "/" * (slashes if slashes < 3 else 1)
    kept = []
    for segment in path.split("/"):
        if segment == ".." and kept and kept[-1] != "..":
            kept.pop()
        elif segment not in ("", ".") and not (segment == ".." and root):
            kept.append(segment)
    return root + "/".join(kept) or "."

def _is_normalized(str, look_for_same_level_references = True):
    segments = str.split("/")
    return ".." not in segments and not (look_for_same_level_references and "." in segments)

def _relativize(path, start):
    segments = _normalize(path).split("/")
    prefix = [] if _normalize(start) == "." else _normalize(start).split("/")
    if segments[:len(prefix)] != prefix:
        fail("%s is not under %s" % (path, start))
    return "/".join(segments[len(prefix):] or segments)

def _split_extension(p):
    if _basename(p).rfind(".") < 1:
        return (p, "")
    dot = p.rfind(".")
    return (p[:dot], p[dot:])

def _starts_with(path_a, path_b):
    return path_b == "" or (_normalize(path_a) + "/").startswith(_normalize(path_b) + "/")

paths = struct(
    basename = _basename,
    dirname = _dirname,
    is_absolute = _is_absolute,
    is_normalized = _is_normalized,
    join = _join,
    normalize = _normalize,
    relativize = _relativize,
    replace_extension = lambda p, new_extension: _split_extension(p)[0] + new_extension,
    split_extension = _split_extension,
    starts_with = _starts_with,
)

def _set(elements = None):
    return struct(_values = {element: None for element in elements or []})

def _insert(s, e):
    s._values[e] = None
    return s

def _remove(s, e):
    s._values.pop(e)
    return s

def _difference(a, b):
    return _set([e for e in a._values if e not in b._values])

def _intersection(a, b):
    return _set([e for e in a._values if e in b._values])

sets = struct(
    contains = lambda a, e: e in a._values,
    copy = lambda s: _set(s._values),
    difference = _difference,
    disjoint = lambda a, b: not _intersection(a, b)._values,
    insert = _insert,
    intersection = _intersection,
    is_equal = lambda a, b: a._values == b._values,
    is_subset = lambda a, b: not _difference(a, b)._values,
    length = lambda s: len(s._values),
    make = _set,
    remove = _remove,
    repr = lambda s: repr(list(s._values)),
    str = lambda s: repr(list(s._values)),
    to_list = lambda s: list(s._values),
    union = lambda *args: _set([e for s in args for e in s._values]),
)

types = struct(
    is_bool = lambda v: type(v) == "bool",
    is_depset = lambda v: type(v) == "depset",
    is_dict = lambda v: type(v) == "dict",
    is_function = lambda v: type(v) == "function",
    is_int = lambda v: type(v) == "int",
    is_list = lambda v: type(v) == "list",
    is_set = lambda v: type(v) == "struct" and hasattr(v, "_values"),
    is_string = lambda v: type(v) == "string",
    is_tuple = lambda v: type(v) == "tuple",
)

structs = struct(
    to_dict = lambda s: {k: getattr(s, k) for k in dir(s) if k not in ("to_json", "to_proto")},
)

def _quote(s):
    return "'%s'" % s.replace("'", "'\\''")

shell = struct(
    array_literal = lambda iterable: "(%s)" % " ".join([_quote(str(e)) for e in iterable]),
    quote = _quote,
)

def _call_partial(partial, *args, **kwargs):
    return partial.function(*(partial.args + args), **(partial.kwargs | kwargs))

def _is_partial(v):
    return type(v) == "struct" and all([hasattr(v, f) for f in ("function", "args", "kwargs")])

partial = struct(
    call = _call_partial,
    is_instance = _is_partial,
    make = lambda func, *args, **kwargs: struct(function = func, args = args, kwargs = kwargs),
)

def _parse_version(bazel_version):
    suffix = bazel_version.lstrip("0123456789.")
    number = bazel_version[:len(bazel_version) - len(suffix)]

    # A development build has no number and counts as the newest.
    return tuple([int(part) for part in number.split(".")]) if number else (999999, 999999, 999999)

versions = struct(
    check = lambda *args, **kwargs: None,
    get = lambda: unknown(),
    is_at_least = lambda threshold, version: _parse_version(version) >= _parse_version(threshold),
    is_at_most = lambda threshold, version: _parse_version(version) <= _parse_version(threshold),
    parse = _parse_version,
)

def _all_subpackages(exclude = [], allow_empty = False, fully_qualified = True):
    found = native.subpackages(include = ["**"], exclude = exclude, allow_empty = allow_empty)
    return ["//" + _join(native.package_name(), p) for p in found] if fully_qualified else found

def _subpackage_exists(relative_path):
    return relative_path in native.subpackages(include = [relative_path], allow_empty = True)

subpackages = struct(all = _all_subpackages, exists = _subpackage_exists, supported = lambda: True)

# Conditions

def _with_or_dict(input_dict):
    return {
        condition: value
        for key, value in input_dict.items()
        for condition in (key if type(key) == "tuple" else [key])
    }

def _with_or(input_dict, no_match_error = ""):
    return select(_with_or_dict(input_dict), no_match_error = no_match_error)

_setting_link = target("alias", labels = ["match_any", "match_all", "unused"], toolchains = [])

def _config_setting_group(name, match_any = [], match_all = [], visibility = None):
    # The group is a chain of aliases, with one setting on each link and two on the last.
    attribute = "match_any" if match_any else "match_all"
    if "//conditions:default" in match_any:
        # The group always holds.
        attribute = "unused"
    settings = [s for s in match_any or match_all if s != "//conditions:default"]
    links = [name] + ["%s_%d" % (name, n) for n in range(2, len(settings))]
    for i, link in enumerate(links):
        held = settings[i:] if link == links[-1] else [settings[i], links[i + 1]]
        _setting_link(name = link, visibility = visibility, **{attribute: held})

selects = struct(
    config_setting_group = _config_setting_group,
    with_or = _with_or,
    with_or_dict = _with_or_dict,
)

# Test frameworks. They return real rules, so that an edit to `impl` changes the test.

def _make_unit_test(impl, attrs = {}, doc = "", toolchains = []):
    return rule(implementation = impl, attrs = attrs, test = True, toolchains = toolchains)

def _make_analysis_test(impl, attrs = {}, extra_target_under_test_aspects = [], doc = "", **options):
    cfg = analysis_test_transition(settings = options.get("config_settings"))
    return rule(implementation = impl, test = True, attrs = attrs | {
        "target_under_test": attr.label(aspects = extra_target_under_test_aspects, cfg = cfg),
        "_options": attr.string(default = str(options)),
    })

def _suite(name, *test_rules):
    tests = ["%s_test_%d" % (name, i) for i in range(len(test_rules))]
    for test, declare in zip(tests, test_rules):
        if _is_partial(declare):
            _call_partial(declare, name = test)
        else:
            declare(name = test)
    native.test_suite(name = name, tests = tests)

unittest = struct(
    begin = unknown(),
    end = unknown(),
    fail = unknown(),
    make = _make_unit_test,
    suite = _suite,
)

analysistest = struct(
    begin = unknown(),
    end = unknown(),
    fail = unknown(),
    make = _make_analysis_test,
    target_actions = unknown(),
    target_bin_dir_path = unknown(),
    target_under_test = unknown(),
)

_loading_test = target("_loading_test", test = True, text = ["compared"], toolchains = [])

def _make_loading_tests(name):
    native.test_suite(name = name + "_tests", tags = [name + "_test_case"])
    return struct(name = name)

def _loading_equals(env, test_case, expected, actual):
    _loading_test(
        name = "%s_%s" % (env.name, test_case),
        compared = [str(expected), str(actual)],
        tags = [env.name + "_test_case"],
    )

loadingtest = struct(equals = _loading_equals, make = _make_loading_tests)

# Rules

def _setting(kind):
    return target(kind, text = ["build_setting_default", "values", "make_variable", "scope"], toolchains = [])

bool_flag = _setting("bool_flag")
bool_setting = _setting("bool_setting")
int_flag = _setting("int_flag")
int_setting = _setting("int_setting")
repeatable_string_flag = _setting("repeatable_string_flag")
string_flag = _setting("string_flag")
string_list_flag = _setting("string_list_flag")
string_list_setting = _setting("string_list_setting")
string_setting = _setting("string_setting")

analysis_test = target("analysis_test", test = True, labels = ["targets"], toolchains = [])
bzl_library = target("bzl_library", toolchains = [])
diff_test = target("diff_test", test = True, labels = ["file1", "file2"], text = ["failure_message"], toolchains = [], transitions = [])
directory = target("directory", toolchains = [])
expand_template = target("expand_template", labels = ["template"], text = ["substitutions"], outs = ["out"], toolchains = [])
native_binary = target("native_binary", text = ["out"], toolchains = [], transitions = [])
native_test = target("native_test", test = True, text = ["out"], toolchains = [], transitions = [])
run_binary = target("run_binary", labels = ["tool"], outs = ["outs"], toolchains = [], transitions = [])
subdirectory = target("subdirectory", labels = ["parent"], text = ["path"], toolchains = [])
select_file = target("select_file", text = ["subpath"], toolchains = [])

_copy_directory = target("_copy_directory", text = ["out"], toolchains = [])
_copy_file = target("_copy_file", outs = ["out"], toolchains = [])
_directory_glob = target("directory_glob", labels = ["directory"], text = ["patterns", "exclude"], toolchains = [])
_empty_test = target("_empty_test", test = True, toolchains = [])
_write_file = target("_write_file", text = ["content", "newline"], outs = ["out"], toolchains = [])

def copy_directory(name, src, out, **kwargs):
    _copy_directory(name = name, src = src, out = out, **kwargs)

def copy_file(name, src, out, is_executable = False, **kwargs):
    _copy_file(name = name, src = src, out = out, is_executable = is_executable, **kwargs)

def write_file(name, out, content = [], is_executable = False, **kwargs):
    _write_file(name = name, out = out, content = content, is_executable = is_executable, **kwargs)

def directory_glob(name, srcs = [], data = [], **kwargs):
    # Here `srcs` and `data` are patterns, not labels.
    _directory_glob(name = name, patterns = srcs + ["--"] + data, **kwargs)

def build_test(name, targets, size = "small", **kwargs):
    # Skylib spreads the targets over many genrules. One gives the same distances.
    helper = name + "_0__deps"
    native.genrule(name = helper, srcs = targets, outs = [helper + ".out"], cmd = "", tags = ["manual"])
    _empty_test(name = name, data = [helper], size = size, **kwargs)
