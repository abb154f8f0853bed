"""Macros for writing pages."""

load(":contains_test.bzl", "contains_test")
load(":page.bzl", "page")

def checked_page(name, title, srcs, **kwargs):
    """A page that ends with the house footer, and `<name>_title_test` for its heading."""
    page(
        name = name,
        title = title,
        srcs = srcs + [Label("@house_style//:footer")],
        **kwargs
    )
    contains_test(
        name = name + "_title_test",
        size = "small",
        src = name + ".page",
        text = "== %s ==" % title,
    )
