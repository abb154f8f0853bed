"""llvm-project: the files that MLIR's TableGen generates."""

td_library = target("td_library", text = ["includes"], toolchains = [])

gentbl_rule = target(
    "gentbl_rule",
    labels = ["tblgen", "td_file", "td_srcs"],
    text = ["includes", "opts", "skip_opts"],
    outs = ["additional_outputs", "out"],
    toolchains = [],
)

def gentbl_filegroup(name, tblgen, td_file, tbl_outs, test = False, **kwargs):
    if test:
        unsure("the tests of TableGen are named after a hash of their options", tblgen, td_file, kwargs)
    runs = [(opts, out) for out, opts in tbl_outs.items()] if type(tbl_outs) == "dict" else tbl_outs
    files = []
    for i, (opts, outs) in enumerate(runs):
        outs = outs if type(outs) == "list" else [outs]
        gentbl_rule(name = "%s__%d_genrule" % (name, i), tblgen = tblgen, td_file = td_file, opts = opts, additional_outputs = outs, **kwargs)
        files += outs
    native.filegroup(name = name, srcs = files, tags = kwargs.get("tags"), visibility = kwargs.get("visibility"))

def gentbl_cc_library(name, tblgen, td_file, tbl_outs, **kwargs):
    gentbl_filegroup(name + "_filegroup", tblgen, td_file, tbl_outs, **kwargs)
    native.cc_library(name = name, textual_hdrs = [name + "_filegroup"], tags = kwargs.get("tags"), visibility = kwargs.get("visibility"))
