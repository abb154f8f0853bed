"""rules_fuzzing: fuzz targets, each with a test that replays its corpus."""

_binary = target("fuzzing_binary", labels = ["binary", "corpus", "dictionary", "engine"], toolchains = ["cc"])
_corpus = target("fuzzing_corpus", toolchains = ["python", "cc"])
_dictionary = target("fuzzing_dictionary", labels = ["dicts"], toolchains = ["python", "cc"])
_jazzer = target("jazzer_fuzz_binary", labels = ["target"], text = ["target_class"], toolchains = ["java", "cc"])
_test = target("fuzzing_regression_test", test = True, labels = ["binary"], toolchains = [])

def _decorate(name, engine, corpus, dicts, tags, **kwargs):
    """Declares the test and its inputs. Only the test gets the caller's tags, and the binaries are manual."""
    _corpus(name = name + "_corpus", srcs = corpus, tags = [])
    if dicts:
        _dictionary(name = name + "_dict", dicts = dicts, tags = [])
    _binary(
        name = name + "_bin",
        binary = name + "_raw_",
        corpus = name + "_corpus",
        dictionary = name + "_dict" if dicts else None,
        engine = engine or Label("//fuzzing:engine"),
        tags = ["manual"],
    )
    _test(name = name, binary = name + "_bin", tags = (tags or []) + ["fuzz-test"], **kwargs)

def cc_fuzz_test(name, corpus = None, dicts = None, engine = None, size = None, tags = None, timeout = None, **kwargs):
    native.cc_binary(name = name + "_raw_", tags = ["manual"], **kwargs)
    _decorate(name, engine, corpus, dicts, tags, size = size, timeout = timeout)

def java_fuzz_test(name, target_class = None, corpus = None, dicts = None, engine = None, size = None, tags = None, timeout = None, **kwargs):
    native.java_binary(name = name + "_target_", tags = ["manual"], **kwargs)
    _jazzer(name = name + "_raw_", target = name + "_target_", target_class = target_class, tags = ["manual"])
    _decorate(name, engine, corpus, dicts, tags, size = size, timeout = timeout)
