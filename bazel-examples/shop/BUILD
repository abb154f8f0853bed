test_suite(
    name = "smoke",
    tests = [
        "//api:checkout_test",
        "//cli:price_test",
        "//pricing:quote_test",
    ],
)
