"""Loads libj2kcuda-handoff, and mirrors j2kcuda/handoff.h."""

import ctypes
import functools
import os
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_uint, c_uint8, c_uint16, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from j2kcuda._process import FORKED, claim_process, owns_threads

NAME = "libj2kcuda-handoff.so.0"
NO_TIME = 2**64 - 1


class PipelineError(RuntimeError):
    """A pipeline cannot be built, or has failed."""


class GError(ctypes.Structure):
    _fields_ = (("domain", c_uint), ("code", c_int), ("message", c_char_p))


class BatchInfo(ctypes.Structure):
    _fields_ = (
        ("device_type", c_int),
        ("device_id", c_int),
        ("type_code", c_uint8),
        ("type_bits", c_uint8),
        ("type_lanes", c_uint16),
        ("shape", c_int64 * 4),
        ("is_nhwc", c_int),
        ("count", c_uint),
    )


class ItemInfo(ctypes.Structure):
    _fields_ = (
        ("source", c_char_p),
        ("pts", c_uint64),
        ("corrupted", c_int),
        ("size", c_int * 2),
        ("crop", c_int * 4),
        ("padding", c_int * 2),
        ("scale", c_double * 2),
    )


class FrameInfo(ctypes.Structure):
    _fields_ = (
        ("device_type", c_int),
        ("device_id", c_int),
        ("format", c_char_p),
        ("size", c_int * 2),
        ("planes", c_int),
        ("rate", c_int * 2),
    )


class LentArray(ctypes.Structure):
    _fields_ = (("tensor", c_void_p), ("release", c_void_p), ("owner", c_void_p))


class Sample:
    """Owns a reference to a GstSample, and takes its place as an argument."""

    def __init__(self, sample: c_void_p) -> None:
        self._as_parameter_ = sample
        release_with(self, library().gst_mini_object_unref, sample)


class ErrorSlot:
    """Takes the place of a GError** argument."""

    def __init__(self) -> None:
        self._error = POINTER(GError)()
        self._as_parameter_ = ctypes.pointer(self._error)

    def take(self) -> str:
        message: str = self._error.contents.message.decode(errors="replace")
        library().g_error_free(self._error)
        return message


def find_library() -> str:
    """The library must be of the same build as the plugin, so it is first looked for near that."""
    if chosen := os.environ.get("J2KCUDA_LIBRARY"):
        return chosen
    folders = [Path(folder).parent for folder in os.environ.get("GST_PLUGIN_PATH", "").split(":") if folder]
    nearby = [folder / NAME for folder in folders if (folder / NAME).exists()]
    return str(nearby[0]) if nearby else NAME


def library() -> ctypes.CDLL:
    if not claim_process():
        raise PipelineError(FORKED)
    return load_library()


def release_with(owner: object, release: Callable[[Any], None], handle: Any) -> "weakref.finalize[[], object]":
    """A forked child leaves the handle alone, since it would wait for threads that it does not have."""
    return weakref.finalize(owner, lambda: release(handle) if owns_threads() else None)


@functools.cache
def load_library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(find_library())
    except OSError as error:
        raise PipelineError(
            f"{error}. Install j2kcuda, or set GST_PLUGIN_PATH to a build's gst folder, "
            f"or J2KCUDA_LIBRARY to the path of {NAME}."
        ) from error
    signatures: dict[str, tuple[Any, ...]] = {
        "j2kcuda_sample_get_batch": (c_int, c_void_p, POINTER(BatchInfo), c_void_p),
        "j2kcuda_sample_get_item": (c_int, c_void_p, c_uint, POINTER(ItemInfo)),
        "j2kcuda_sample_get_file": (c_char_p, c_void_p, c_uint, POINTER(c_uint64)),
        "j2kcuda_sample_to_dlpack": (c_void_p, c_void_p, c_void_p, c_void_p),
        "j2kcuda_sample_get_frame": (c_void_p, c_void_p, c_uint),
        "j2kcuda_frame_get_info": (c_int, c_void_p, POINTER(FrameInfo), c_void_p),
        "j2kcuda_frame_to_dlpack": (c_void_p, c_void_p, c_int, c_void_p, c_void_p),
        "j2kcuda_reader_open": (c_void_p, c_char_p, c_void_p),
        "j2kcuda_reader_next": (c_int, c_void_p, c_uint64, POINTER(c_void_p), c_void_p),
        "j2kcuda_reader_close": (None, c_void_p),
        "j2kcuda_writer_open": (c_void_p, c_char_p, c_void_p),
        "j2kcuda_writer_wait": (c_int, c_void_p, c_uint64, c_void_p),
        "j2kcuda_writer_push": (c_int, c_void_p, POINTER(LentArray), c_uint, c_char_p, c_uint64, c_void_p, c_void_p),
        "j2kcuda_writer_end": (None, c_void_p),
        "j2kcuda_writer_close": (None, c_void_p),
        "j2kcuda_python_add_version": (c_void_p, c_void_p),
        "gst_sample_get_caps": (c_void_p, c_void_p),
        "gst_caps_to_string": (c_void_p, c_void_p),
        "g_free": (None, c_void_p),
        "gst_mini_object_unref": (None, c_void_p),
        "g_error_free": (None, c_void_p),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded
