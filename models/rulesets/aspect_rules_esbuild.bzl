"""rules_esbuild: the esbuild bundler."""

esbuild_bundle = target(
    "esbuild_bundle",
    labels = ["config", "entry_point", "entry_points", "launcher", "tsconfig"],
    text = ["define", "external", "format", "inline_config", "platform", "sourcemap", "target"],
    outs = ["output", "output_css", "output_map"],
    toolchains = ["node"],
)

def esbuild(name, config = None, **kwargs):
    kwargs.update({"inline_config": str(config)} if type(config) == "dict" else {"config": config})
    if not (kwargs.get("output_dir") or kwargs.get("entry_points") or kwargs.get("splitting")):
        output = kwargs.setdefault("output", name + ".js")
        if kwargs.get("sourcemap", "linked") not in (None, False, "", "inline"):
            kwargs["output_map"] = output + ".map"
    esbuild_bundle(name = name, **kwargs)
