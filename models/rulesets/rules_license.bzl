"""rules_license: license and package metadata."""

_TEXT = ["conditions", "copyright_notice", "long_name", "package_name", "package_url", "package_version", "purl", "url"]

_license = target("_license", labels = ["license_kind", "license_kinds", "license_text"], text = _TEXT, toolchains = [])
_package_info = target("_package_info", text = _TEXT, toolchains = [])

license_kind = target("_license_kind", labels = ["canonical_text"], text = _TEXT, toolchains = [])

# Both opt out of the package's default licenses, or they would depend on themselves.

def license(name, license_text = "LICENSE", **kwargs):
    _license(name = name, license_text = license_text, applicable_licenses = [], **kwargs)

def package_info(name, tags = None, **kwargs):
    # The real macro drops the caller's tags.
    _package_info(name = name, applicable_licenses = [], tags = [], **kwargs)
