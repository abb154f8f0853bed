package(default_visibility = ["//visibility:public"])

filegroup(name = "free", srcs = ["free0.txt"])  # flip

filegroup(name = ["paid", "renamed"][0], srcs = ["paid.txt"])  # flip
