"""rules_swc: the SWC transpiler."""

load("@aspect_rules_ts//:model.bzl", "compiled_names")

swc_compile = target(
    "swc_compile",
    labels = ["swcrc"],
    text = ["default_ext", "inline_swcrc", "out_dir", "root_dir", "source_maps", "source_root"],
    outs = ["dts_outs", "js_outs", "map_outs"],
    toolchains = [],
)
swc_plugin = target("_swc_plugin", text = ["config"], toolchains = [])

def swc(name, srcs, swcrc = None, **kwargs):
    if type(swcrc) == "dict":
        kwargs["inline_swcrc"] = str(swcrc)
    elif swcrc or native.glob([".swcrc"], allow_empty = True):
        kwargs["swcrc"] = swcrc or ".swcrc"
    if not kwargs.get("output_dir"):
        kwargs["js_outs"] = compiled_names(srcs, kwargs.get("default_ext", ".js"), kwargs.get("out_dir"), kwargs.get("root_dir"))
    swc_compile(name = name, srcs = srcs, **kwargs)
