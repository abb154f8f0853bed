"""rules_uv: lock files and virtual environments for Python."""

_uv = target(
    "uv",
    labels = ["py3_runtime", "requirements_in", "requirements_overrides", "requirements_txt", "site_packages_extra_files"],
    text = ["destination_folder", "extra_args", "inline", "python_platform", "uv_args"],
    defaults = {"requirements_txt": "//:requirements.txt", "_uv": "@multitool//tools/uv"},
    toolchains = ["python"],
)

create_venv = _uv
sync_venv = _uv

def pip_compile(name, requirements_in = None, tags = None, **kwargs):
    key = "inline" if type(requirements_in) == "list" else "requirements_in"

    # The caller's tags go only to the test.
    _uv(name = name, tags = [], **(kwargs | {key: requirements_in or "//:requirements.in"}))
    if "manual" not in (tags or []):
        unsure("the test of pip_compile is NAME_test or NAME_diff_test, by release", name, tags, "requires-network")
