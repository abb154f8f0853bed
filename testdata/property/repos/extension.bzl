load(":defs.bzl", "by_text")

def _impl(ctx):
    texts = [ctx.read(tag.src) for module in ctx.modules for tag in module.tags.read]
    by_text(name = "by_extension", text = repr(texts + [ctx.read(Label(":extension.txt"))]))

extension = module_extension(_impl, tag_classes = {"read": tag_class(attrs = {"src": attr.label()})})
