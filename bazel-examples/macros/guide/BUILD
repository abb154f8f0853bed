load("//rules:contains_test.bzl", "contains_test")
load("//rules:defs.bzl", "checked_page")

checked_page(
    name = "install",
    srcs = ["install.txt"],
    title = "Install",
)

checked_page(
    name = "usage",
    srcs = ["usage.txt"],
    title = "Usage",
)

contains_test(
    name = "footer_test",
    size = "small",
    src = "install.page",
    text = "Thank you for reading.",
)
