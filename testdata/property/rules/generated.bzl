load("@values//:values.bzl", "VALUE")
load(":plain.bzl", "library")

def valued_library(name, salt = 0, **kwargs):
    library(name = name, salt = salt + len(VALUE), **kwargs)
