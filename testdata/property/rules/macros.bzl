load(":constants.bzl", "CHECKS")
load(":plain.bzl", "check_test", "library")

def checked_library(name, salt = 0, **kwargs):
    library(name = name, salt = salt + 0, **kwargs)  # flip
    for index in range(CHECKS):
        check_test(name = "%s_%d_test" % (name, index), deps = [name])

def check_all_libraries():
    names = [rule["name"] for rule in native.existing_rules().values() if rule["kind"] == "library"]
    check_test(name = "libraries_test", deps = names)
