"""Cap'n Proto: C++ code from schemas."""

capnp_gen = target(
    "capnp_gen",
    labels = ["capnpc_plugin"],
    text = ["src_prefix"],
    outs = ["outs"],
    defaults = {"_capnpc": Label("//src/capnp:capnp_tool")},
    toolchains = [],
)

def cc_capnp_library(name, srcs = [], data = [], deps = [], src_prefix = "", tags = ["off-by-default"], **kwargs):
    headers = [src + ".h" for src in srcs]
    sources = [src + ".c++" for src in srcs]
    capnp_gen(
        name = name + "_gen",
        srcs = srcs,
        data = data,
        deps = [dep + "_gen" for dep in deps],
        outs = headers + sources,
        src_prefix = src_prefix,
        tags = [],
        visibility = kwargs.get("visibility"),
    )
    native.cc_library(name = name, srcs = sources, hdrs = headers, deps = deps + [Label("//src/capnp:capnp_runtime")], tags = tags, **kwargs)
