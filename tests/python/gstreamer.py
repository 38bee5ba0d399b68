"""Pipelines in this process, through ctypes, for tests that need each buffer's flags and times."""

import ctypes as c
import functools
from dataclasses import dataclass

SECOND = 10**9
NO_TIME = 2**64 - 1
TIME_FORMAT = 3
POINTER = c.c_void_p
LIBRARIES = {name: c.CDLL(f"libgst{name}-1.0.so.0") for name in ("reamer", "app", "video", "sdp")}


@functools.cache
def function_named(name):
    return next(getattr(each, name) for each in LIBRARIES.values() if hasattr(each, name))


def call(name, *arguments, returns=POINTER):
    """Pointers are passed as POINTER, and what comes back as one is wrapped."""
    function = function_named(name)
    function.restype = returns
    result = function(*(each.encode() if isinstance(each, str) else each for each in arguments))
    return POINTER(result) if returns is POINTER else result


class Head(c.Structure):
    """The public start of GstBuffer."""

    _fields_ = [("before", c.c_byte * 16), ("flags", c.c_uint), ("between", c.c_byte * 52), ("pts", c.c_uint64)]


@dataclass
class Buffer:
    data: bytes
    pts: int | None = None
    is_corrupt: bool = False
    caps: str = ""
    timecode: str = ""
    flags: int = 0  # To send.


def text_of(function, *arguments):
    return call(function, *arguments, returns=c.c_char_p).decode()


def read_sample(sample, with_caps):
    buffer = call("gst_sample_get_buffer", sample)
    data = c.create_string_buffer(call("gst_buffer_get_size", buffer, returns=c.c_size_t))
    call("gst_buffer_extract", buffer, c.c_size_t(0), data, c.c_size_t(len(data)))
    head = Head.from_address(buffer.value)
    result = Buffer(data.raw, None if head.pts == NO_TIME else head.pts, bool(head.flags & 256))
    if with_caps:
        result.caps = text_of("gst_caps_to_string", call("gst_sample_get_caps", sample))
        if meta := call("gst_buffer_get_meta", buffer, call("gst_video_time_code_meta_api_get_type")):
            result.timecode = text_of("gst_video_time_code_to_string", POINTER(meta.value + 16))
    call("gst_mini_object_unref", sample)
    return result


def sink(name="out"):
    return f"appsink name={name} sync=false async=false wait-on-eos=false"


def source(caps, name="in"):
    return f'appsrc name={name} format=time max-bytes=0 caps="{caps}"'


class Pipeline:
    def __init__(self, description):
        call("gst_init", None, None)
        error = POINTER()
        self.pipeline = call("gst_parse_launch", description, c.byref(error))
        assert not error, description
        self.warnings = []

    def __enter__(self):
        call("gst_element_set_state", self.pipeline, 4)
        return self

    def __exit__(self, *_):
        call("gst_element_set_state", self.pipeline, 1)

    def element(self, name):
        return call("gst_bin_get_by_name", self.pipeline, name)

    def feed(self, buffers, name="in", ends=True):
        target = self.element(name)
        for each in buffers:
            buffer = call("gst_buffer_new_memdup", each.data, c.c_size_t(len(each.data)))
            Head.from_address(buffer.value).pts = NO_TIME if each.pts is None else each.pts
            Head.from_address(buffer.value).flags |= 256 * each.is_corrupt | each.flags
            call("gst_app_src_push_buffer", target, buffer)
        if ends:
            call("gst_app_src_end_of_stream", target)

    def error(self, wait=0):
        """The first, if there is one by then. Warnings before it are kept."""
        bus, error, warning = call("gst_element_get_bus", self.pipeline), 2, 4
        while message := call("gst_bus_timed_pop_filtered", bus, c.c_uint64(wait * SECOND), error | warning):
            is_error = c.c_int.from_address(message.value + 64).value == error
            fault = POINTER()
            call(f"gst_message_parse_{'error' if is_error else 'warning'}", message, c.byref(fault), None)
            text = c.c_char_p.from_address(fault.value + 8).value.decode()
            if is_error:
                return text
            self.warnings.append(text)
        return ""

    def pull(self, name="out"):
        """All buffers up to the end. Only the first few have their caps and timecode."""
        target, buffers, waits = self.element(name), [], 0
        while not call("gst_app_sink_is_eos", target, returns=c.c_int):
            if sample := call("gst_app_sink_try_pull_sample", target, c.c_uint64(SECOND // 10)):
                buffers.append(read_sample(sample, len(buffers) < 50))
                continue
            waits += 1
            assert not (error := self.error()), error
            assert waits < 1200, "the stream does not end"
        assert not (error := self.error()), error
        return buffers

    def duration(self):
        time = c.c_int64(-1)
        call("gst_element_query_duration", self.pipeline, TIME_FORMAT, c.byref(time))
        return time.value

    def seek(self, start, stop):
        flush, absolute = 1, 1
        times = absolute, c.c_int64(start), absolute, c.c_int64(stop)
        return call("gst_element_seek", self.pipeline, c.c_double(1), TIME_FORMAT, flush, *times, returns=c.c_int)


def run(description, buffers=None):
    with Pipeline(f"{description} ! {sink()}") as pipeline:
        if buffers is not None:
            pipeline.feed(buffers)
        return pipeline.pull()


def error_of(description, buffers=None):
    with Pipeline(f"{description} ! {sink()}") as pipeline:
        if buffers is not None:
            pipeline.feed(buffers)
        return pipeline.error(wait=60)


def through_sdp(caps):
    """The SDP that GStreamer writes for RTP caps, and the caps that it reads from that."""
    media = POINTER()
    call("gst_sdp_media_new", c.byref(media))
    call("gst_sdp_media_set_media_from_caps", call("gst_caps_from_string", caps), media)
    read = call("gst_sdp_media_get_caps_from_media", media, 96)
    call("gst_sdp_media_attributes_to_caps", media, read)
    text = text_of("gst_caps_to_string", read).replace("application/x-unknown", "application/x-rtp")
    return text_of("gst_sdp_media_as_text", media), text
