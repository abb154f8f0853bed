load("//rules:contains_test.bzl", "contains_test")
load("//rules:page.bzl", "page")

page(
    name = "notice",
    srcs = ["notice.txt"],
    title = "Notice",
)

contains_test(
    name = "length_test",
    size = "small",
    src = "notice.words",
    text = "words: 6.",
)

contains_test(
    name = "warranty_test",
    size = "small",
    src = "notice.txt",
    text = "without warranty",
)
