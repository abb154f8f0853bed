cc_binary(
    name = "price",
    srcs = ["price.cc"],
    visibility = ["//api:__pkg__"],
    deps = ["//pricing:quote"],
)

sh_test(
    name = "price_test",
    size = "small",
    srcs = ["price_test.sh"],
    args = ["$(rootpath :price)"],
    data = [":price"],
)
