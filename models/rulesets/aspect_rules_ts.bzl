"""rules_ts: TypeScript projects and their type check tests."""

load("@bazel_skylib//:model.bzl", "partial", "paths")

ts_config = target("ts_config", toolchains = [])

ts_project_rule = target(
    "ts_project",
    labels = ["assets", "eslintconfig", "extends", "pretranspiled_dts", "pretranspiled_js", "tsc", "tsconfig", "validator"],
    text = ["declaration_dir", "inline_tsconfig", "out_dir", "root_dir", "ts_build_info_file"],
    outs = ["js_outs", "typings_outs"],
    defaults = {"_typescript": Label("@npm_typescript//:tsc")},
    toolchains = ["node"],
)

_build_test = target("_build_test", test = True, labels = ["targets"], toolchains = [])

def compiled_names(srcs, extension, out_dir, root_dir):
    """Returns the outputs for the plain .ts and .tsx files in `srcs`."""
    if type(srcs) != "list":
        return []
    names = []
    for src in srcs:
        if type(src) == "string" and src.endswith((".ts", ".tsx")) and not src.endswith(".d.ts") and ":" not in src:
            src = src.removeprefix(paths.normalize(root_dir or ".") + "/")
            names.append(paths.normalize(paths.join(out_dir or "", paths.replace_extension(src, extension))))
    return names

def _default_srcs(allow_js, resolve_json_module):
    extensions = ["ts", "tsx"] + (["js", "jsx"] if allow_js else []) + (["json"] if resolve_json_module else [])
    manifests = ["**/package.json", "**/package-lock.json", "**/tsconfig*.json"]
    return native.glob(["**/*." + e for e in extensions], exclude = manifests, allow_empty = True)

def _transpile(transpiler, name, srcs, common):
    if partial.is_instance(transpiler):
        partial.call(transpiler, name = name, srcs = srcs, **common)
    else:
        transpiler(name = name, srcs = srcs, **common)
    return name

_OPTIONS = {
    "allowJs": "allow_js",
    "declaration": "declaration",
    "declarationDir": "declaration_dir",
    "emitDeclarationOnly": "emit_declaration_only",
    "noEmit": "no_emit",
    "outDir": "out_dir",
    "resolveJsonModule": "resolve_json_module",
    "rootDir": "root_dir",
}

def ts_project(name, tsconfig = None, srcs = None, transpiler = None, declaration_transpiler = None, **kwargs):
    options = dict(kwargs)
    if type(tsconfig) == "dict":
        # An inline configuration overrides the arguments.
        options |= {_OPTIONS[k]: v for k, v in tsconfig.get("compilerOptions", {}).items() if k in _OPTIONS}
        kwargs["inline_tsconfig"] = str(tsconfig)
    else:
        kwargs["tsconfig"] = tsconfig or "tsconfig.json"
    if srcs == None:
        srcs = _default_srcs(options.get("allow_js"), options.get("resolve_json_module"))

    common = {k: kwargs.get(k) for k in ("testonly", "visibility")} | {"tags": kwargs.get("tags") or []}
    emits_js = not options.get("no_emit") and not options.get("emit_declaration_only")
    emits_dts = not options.get("no_emit") and (options.get("declaration") or options.get("emit_declaration_only"))
    custom = transpiler not in (None, "tsc")
    out_dir, root_dir = options.get("out_dir"), options.get("root_dir")

    if emits_js and custom:
        kwargs["pretranspiled_js"] = _transpile(transpiler, name + "_transpile", srcs, common)
    elif emits_js and not options.get("preserve_jsx"):
        kwargs["js_outs"] = compiled_names(srcs, ".js", out_dir, root_dir)
    if emits_dts and declaration_transpiler:
        kwargs["pretranspiled_dts"] = _transpile(declaration_transpiler, name + "_declarations", srcs, common)
    elif emits_dts:
        kwargs["typings_outs"] = compiled_names(srcs, ".d.ts", options.get("declaration_dir") or out_dir, root_dir)

    ts_project_rule(name = name, srcs = srcs, **kwargs)
    manual = common | {"tags": common["tags"] + ["manual"]}
    if "pretranspiled_dts" in kwargs:
        # Building NAME does not run the declaration transpiler.
        native.filegroup(name = name + "_types", srcs = [kwargs["pretranspiled_dts"]], **common)
    else:
        # This only selects outputs of tsc, which NAME or its type check test runs.
        native.filegroup(name = name + "_types", srcs = [name], **manual)

    # Every release that accepts these arguments declares the test.
    if custom or kwargs.get("no_emit") or (emits_dts and declaration_transpiler):
        for suffix, attributes in [("_typecheck", common), ("_transitive_typecheck", manual)]:
            native.filegroup(name = name + suffix, srcs = [name], **attributes)
            _build_test(name = name + suffix + "_test", size = "small", targets = [name + suffix], tags = attributes["tags"])
    elif not (emits_js and emits_dts) or options.get("isolated_typecheck"):
        if "manual" not in common["tags"]:
            unsure("only newer releases of ts_project declare NAME_typecheck_test for these options")
