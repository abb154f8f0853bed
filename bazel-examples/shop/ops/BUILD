sh_binary(
    name = "redact",
    srcs = ["redact.sh"],
)

sh_test(
    name = "redact_test",
    size = "small",
    srcs = ["redact_test.sh"],
    args = ["$(rootpath :redact)"],
    data = [":redact"],
)
