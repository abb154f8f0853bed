"""The macros of @local_config_cuda, @local_config_rocm and @local_config_sycl, which XLA and TensorFlow generate."""

def _if_enabled(if_true, if_false = []):
    return select({REPOSITORY + "//:is_enabled": if_true, "//conditions:default": if_false})

if_cuda = _if_enabled
if_rocm = _if_enabled
if_sycl = _if_enabled

def _if_configured(if_true, if_false = []):
    # The machine decides this while the repository is generated.
    return if_true if unknown() else if_false

if_rocm_is_configured = _if_configured
if_sycl_is_configured = _if_configured

def if_cuda_is_configured(x, no_cuda = []):
    return _if_configured(x, no_cuda)

def _library(deps = [], **kwargs):
    native.cc_library(deps = deps + [REPOSITORY + "//:headers"], **kwargs)

cuda_library = _library
rocm_library = _library
sycl_library = _library
