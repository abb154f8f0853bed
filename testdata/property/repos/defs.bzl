"""Repository rules, each of which reads the workspace in another way."""

_BUILD = "filegroup(name = 'files', srcs = ['%s'], visibility = ['//visibility:public'])"

_SRC = {"src": attr.label()}

def _holding(ctx, text):
    ctx.file("BUILD", _BUILD % "copy.txt")
    ctx.file("copy.txt", text)

def _by_attribute(ctx):
    _holding(ctx, ctx.read(ctx.attr.src))

by_attribute = repository_rule(_by_attribute, attrs = _SRC)

def _by_default(ctx):
    ctx.file("BUILD", _BUILD % "copy.txt")
    ctx.template("copy.txt", ctx.attr._template, {"repos": "0"})  # flip

by_default = repository_rule(_by_default, attrs = {"_template": attr.label(default = ":template.txt")})

def _read_named(ctx, name):
    return ctx.read(Label("//repos:%s.txt" % name))

def _by_label(ctx):
    _holding(ctx, _read_named(ctx, "label0"))  # flip

by_label = repository_rule(_by_label)

def _by_link(ctx):
    ctx.file("BUILD", _BUILD % "link.txt")
    ctx.symlink(ctx.attr.src, "link.txt")

by_link = repository_rule(_by_link, attrs = _SRC)

def _by_root(ctx):
    _holding(ctx, ctx.read(ctx.workspace_root.get_child("repos", "rooted.txt")))

by_root = repository_rule(_by_root)

def _by_sibling(ctx):
    _holding(ctx, ctx.read(ctx.path(ctx.attr.src).dirname.get_child("sibling.txt")))

by_sibling = repository_rule(_by_sibling, attrs = _SRC)

def _by_listing(ctx):
    entries = ctx.path(Label("//repos:BUILD")).dirname.get_child("listed").readdir(watch = "yes")
    _holding(ctx, repr(sorted([(entry.basename, ctx.read(entry)) for entry in entries if not entry.is_dir])))

by_listing = repository_rule(_by_listing)

def _by_manifest(ctx):
    path = ctx.read(ctx.attr.src).split(" ")[0]
    _holding(ctx, ctx.read("%s/%s" % (ctx.workspace_root, path)))

by_manifest = repository_rule(_by_manifest, attrs = _SRC)

def _by_variable(ctx):
    _holding(ctx, ctx.getenv("EDITION", ""))

by_variable = repository_rule(_by_variable)

def _by_reference(ctx):
    ctx.file("BUILD", _BUILD % "@@//repos:referred0.txt")  # flip

by_reference = repository_rule(_by_reference)

def _by_repository(ctx):
    _holding(ctx, ctx.read(Label("@by_attribute//:copy.txt")))

by_repository = repository_rule(_by_repository)

def _values(ctx):
    ctx.file("BUILD")
    ctx.file("values.bzl", "VALUE = %r" % ctx.read(ctx.attr.src))

values = repository_rule(_values, attrs = _SRC)

by_text = repository_rule(lambda ctx: _holding(ctx, ctx.attr.text), attrs = {"text": attr.string()})
