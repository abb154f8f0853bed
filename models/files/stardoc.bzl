"""Stardoc, whose repository goes by several names."""

_TEMPLATES = ["aspect", "footer", "func", "header", "macro", "module_extension", "provider", "repository_rule", "rule", "table_of_contents"]

stardoc = target(
    "stardoc",
    labels = ["input", "renderer"] + [kind + "_template" for kind in _TEMPLATES],
    text = ["format", "symbol_names"],
    outs = ["out"],
    defaults = {"_renderer": Label("//stardoc:renderer")},
)
