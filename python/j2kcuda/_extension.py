"""Loads the compiled module, and turns its statuses into exceptions."""

import atexit
import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from j2kcuda._process import FORKED, claim_process, owns_threads

# In the order of StatusCode.
CODES = (
    "ok", "damaged", "invalid", "unsupported", "too-large", "bad-argument",
    "no-gpu", "out-of-memory", "device-failure", "cancelled",
)  # fmt: skip
# These say nothing about a picture, so none is skipped for them.
MACHINE_FAULTS = {"no-gpu", "out-of-memory", "device-failure"}


class CodecError(ValueError):
    """A picture cannot be read or written. `code` is the kind of fault, and `index` the picture's place in its list."""

    def __init__(self, message: str, code: str = "bad-argument", index: int | None = None) -> None:
        # The library's messages name the elements' properties.
        super().__init__(message.replace("max-pixels", "max_pixels").replace("bitrate or max-frame-bytes", "max_bytes"))
        self.code = code
        self.index = index


class CodecWarning(UserWarning):
    """A picture was skipped or is damaged, or something about its colours had to be assumed."""


@functools.cache
def native() -> Any:
    """A wheel has the module in the package. A build has it beside its plugin's folder."""
    plugins = [Path(folder) for folder in os.environ.get("GST_PLUGIN_PATH", "").split(":") if folder]
    builds = [folder.parent for folder in plugins] + [Path(__file__).resolve().parents[2] / "build"]
    sys.modules["j2kcuda"].__path__.extend(str(build / "python/native") for build in builds)
    try:
        module = importlib.import_module("j2kcuda._native")
    except ModuleNotFoundError as error:
        version = ".".join(map(str, sys.version_info[:2]))
        raise ImportError(
            f"j2kcuda's arrays have not been built for Python {version}. Install the package with pip, "
            "or run scripts/demo with this Python as python3."
        ) from error
    process = os.getpid()
    atexit.register(lambda: module.stop() if process == os.getpid() or owns_threads() else None)
    return module


@contextlib.contextmanager
def native_call(starts_threads: bool = True) -> Iterator[Any]:
    if starts_threads and not claim_process():
        raise RuntimeError(FORKED)
    module = native()
    try:
        yield module
    except module.Failure as failure:
        code, message = CODES[failure.args[0]], failure.args[1]
        advice = '; device="cpu" works without a GPU' if code == "no-gpu" else ""
        raise CodecError(message + advice, code) from None


def empty_cache() -> None:
    """Frees at once the memory that is kept for later calls, which otherwise happens after a few idle seconds."""
    if owns_threads():
        native().free_memory()
