"""The few calls of GStreamer that tests need for a look at elements and buffers."""

import contextlib
import ctypes
import functools
import re
from ctypes import c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

NULL, PLAYING = 1, 4
EOS, ERROR = 1, 2
READ = 1
TIMEOUT = 60 * 10**9


class MapInfo(ctypes.Structure):
    _fields_ = (("memory", c_void_p), ("flags", c_int), ("data", c_void_p), ("size", c_size_t), ("rest", c_void_p * 9))


def call(name, result, *arguments, library="libgstapp-1.0.so.0"):
    """Plain integers go as pointers."""
    function = getattr(load(library), name)
    function.restype = result
    return function(*(c_void_p(each) if isinstance(each, int) else each for each in arguments))


load = functools.cache(ctypes.CDLL)


@contextlib.contextmanager
def playing(description, context=None):
    call("gst_init", None, None, None)
    pipeline = call("gst_parse_launch_full", c_void_p, description.encode(), None, c_int(1), None)
    assert pipeline, description
    if context:
        call("gst_element_set_context", None, pipeline, context)
    try:
        assert call("gst_element_set_state", c_int, pipeline, c_int(PLAYING)), description
        yield pipeline
    finally:
        call("gst_element_set_state", c_int, pipeline, c_int(NULL))


def new_cuda_context():
    """One that is not the primary context, as nvcodec's elements make."""
    cuda = functools.partial(call, library="libgstcuda-1.0.so.0")
    call("gst_init", None, None, None)
    assert cuda("gst_cuda_load_library", c_int)
    assert cuda("CuInit", c_int, c_uint(0)) == 0
    return cuda("gst_context_new_cuda_context", c_void_p, cuda("gst_cuda_context_new", c_void_p, c_uint(0)))


def element(pipeline, name):
    return call("gst_bin_get_by_name", c_void_p, pipeline, name.encode())


def wait_for_end(pipeline):
    bus = call("gst_element_get_bus", c_void_p, pipeline)
    message = call("gst_bus_timed_pop_filtered", c_void_p, bus, c_uint64(TIMEOUT), c_uint(EOS | ERROR))
    assert message, "the pipeline has not ended"
    fields = call("gst_message_get_structure", c_void_p, message)
    text = call("gst_structure_to_string", c_char_p, fields).decode() if fields else ""
    assert "GstMessageError" not in text, text


def counters_of(ours):
    """The numbers in an element's `stats`."""
    stats = c_void_p()
    call("g_object_get", None, ours, b"stats", ctypes.byref(stats), None)
    text = call("gst_structure_to_string", c_char_p, stats).decode()
    return {field: int(value) for field, value in re.findall(r"([\w-]+)=\(\w+\)(\d+)", text)}


def counters(description, name, context=None):
    """Runs the pipeline to its end."""
    with playing(description, context) as pipeline:
        wait_for_end(pipeline)
        return counters_of(element(pipeline, name))


def buffers(description):
    """Each buffer that reaches an appsink behind the pipeline, with its caps. It lives until the next."""
    with playing(f"{description} ! appsink name=end sync=false max-buffers=2") as pipeline:
        while sample := call("gst_app_sink_try_pull_sample", c_void_p, element(pipeline, "end"), c_uint64(TIMEOUT)):
            caps = call("gst_caps_to_string", c_char_p, call("gst_sample_get_caps", c_void_p, sample))
            yield call("gst_sample_get_buffer", c_void_p, sample), caps.decode()
            call("gst_mini_object_unref", None, sample)
        wait_for_end(pipeline)


def bytes_of(buffer):
    info = MapInfo()
    assert call("gst_buffer_map", c_int, buffer, ctypes.byref(info), c_int(READ))
    data = ctypes.string_at(info.data, info.size)
    call("gst_buffer_unmap", None, buffer, ctypes.byref(info))
    return data


def times_of(buffer):
    """Its PTS and duration."""
    pts, _, duration = (c_uint64 * 3).from_address(buffer + 72)
    return pts, duration
