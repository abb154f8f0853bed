"""rules_browsers: tests that run in a browser."""

load("@aspect_rules_js//:model.bzl", "js_test")

def _web_test(name, browser, deps, tags = [], **kwargs):
    own_tags = ["no-sandbox", browser] if browser else ["no-sandbox", "requires-network", "manual"]
    js_test(name = name, data = deps + [Label("//wtr:wtr_config")], tags = tags + own_tags, **kwargs)

def wtr_test(name, deps, firefox = True, chromium = True, **kwargs):
    browsers = (["firefox"] if firefox else []) + (["chromium"] if chromium else [])
    for browser in browsers:
        _web_test(name + "_" + browser, browser, deps, **kwargs)
    _web_test(name + "_debug", None, deps, **kwargs)
    native.test_suite(name = name, tests = [name + "_" + browser for browser in browsers])

def server_test(server, test, **kwargs):
    js_test(data = [server, test, Label("//server_test:lib")], **kwargs)

def protractor_test(name, server, deps, data = [], extra_config = {}, enable_perf_logging = False, **kwargs):
    js_test(
        name = name + "_protractor",
        data = data + deps + [Label("//protractor_test:config")],
        fixed_args = [str(extra_config), str(enable_perf_logging)],
        tags = ["manual"],
    )
    server_test(name = name, server = server, test = name + "_protractor", **kwargs)
