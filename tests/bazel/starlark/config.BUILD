load("//rules:rules.bzl", "level")

package(default_visibility = ["//visibility:public"])

package_group(name = "friends", includes = [":close_friends"])

package_group(name = "close_friends", packages = FRIENDS)

config_setting(name = "fast", define_values = {"flavour": "fast"})

level(name = "level", build_setting_default = 0)
