"""rules_angular: TypeScript projects that the Angular compiler builds."""

load("@aspect_rules_ts//:model.bzl", _ts_project = "ts_project")

_WORKER = Label("//src/worker")

_config = target("ng_project_config", labels = ["tsconfig"], text = ["angular_compiler_options"], toolchains = ["node"])

def ts_project(name, **kwargs):
    _ts_project(name = name, tsc_worker = _WORKER, **kwargs)

def ng_project(name, srcs, assets = [], tsconfig = None, angular_compiler_options = {}, **kwargs):
    config = name + "_ng_project_tsconfig"
    _config(name = config, tsconfig = tsconfig, angular_compiler_options = angular_compiler_options)
    ts_project(name = name, srcs = srcs + assets, tsconfig = config, **kwargs)
