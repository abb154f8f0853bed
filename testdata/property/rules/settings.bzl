"""Build settings."""

Setting = provider(fields = ["value"])

def _impl(ctx):
    return [Setting(value = ctx.build_setting_value)]

int_flag = rule(_impl, build_setting = config.int(flag = True))

string_flag = rule(_impl, build_setting = config.string(flag = True))
