"""Holds the elements, properties, caps and exported symbols to interface.txt.

After a change that is meant, run this file as a program, on a build with CUDA, to write that file anew.
"""

import subprocess
from pathlib import Path

import gst_inspect
import pytest

RECORD = Path(__file__).with_name("interface.txt")
CUDA_MEMORY = "(memory:CUDAMemory)"
# GStreamer 1.22 lacks these, so the record leaves them out.
NEWER_FORMATS = {
    "video/x-raw": {"GBR_16LE"},
    f"video/x-raw{CUDA_MEMORY}": {"GBR_10LE", "GBR_12LE", "GBR_16LE", "Y444_10LE", "Y444_12LE", "I420_12LE"},
}
LINKER_MARKS = {"__bss_start", "_edata", "_end"}
UNBOUNDED = {"[ 1, 2147483647 ]", "[ 0/1, 2147483647/1 ]"}


def output_of(*command):
    return subprocess.check_output(command, text=True)


def libraries():
    """The plugin, the public library and the hand-off, in a build folder."""
    plugin = Path(gst_inspect.plugin_file())
    return plugin, plugin.parents[1] / "gpu/libj2kcuda.so.0", plugin.parents[1] / "libj2kcuda-handoff.so.0"


def symbols(library, kinds):
    lines = output_of("nm", "--dynamic", "--defined-only", "--demangle", library).splitlines()
    return sorted({name for _, kind, name in (line.split(" ", 2) for line in lines) if kind in kinds} - LINKER_MARKS)


def has_cuda():
    return "libgstcuda" in output_of("readelf", "--dynamic", gst_inspect.plugin_file())


def is_recorded(element, pad, media_type):
    """NVMM comes with DeepStream, and the video out of cudatensorconvert with GStreamer 1.26."""
    is_passed_video = (element, pad) == ("cudatensorconvert", "src") and media_type.startswith("video/")
    return "NVMM" not in media_type and not is_passed_video


def words_of(value):
    return value.strip("{ }").split(", ")


def describe_structure(name, fields):
    if "format" in fields:
        formats = [each for each in words_of(fields["format"]) if each not in NEWER_FORMATS.get(name, ())]
        fields = fields | {"format": " ".join(formats)}
    return "; ".join([name, *(field if value in UNBOUNDED else f"{field}={value}" for field, value in fields.items())])


def describe_element(element):
    for name, each in gst_inspect.properties(element).items():
        yield f"property {name}: {each.kind} ({' '.join(each.values)}) = '{each.default}' {each.changes_in}".strip()
    for name, (kind, caps) in sorted(gst_inspect.pads(element).items()):
        yield f"pad {name}: {kind}"
        yield from (
            f"  {describe_structure(*structure)}" for structure in caps if is_recorded(element, name, structure[0])
        )


def describe():
    for feature, summary in gst_inspect.features().items():
        yield f"{feature}: {summary}"
        if "Pad Templates" in gst_inspect.inspect(feature):
            yield from (f"  {line}" for line in describe_element(feature))
    for library in libraries():
        yield library.name
        yield from (f"  {name}" for name in symbols(library, "TDBRVW" if library.name == "libj2kcuda.so.0" else "TDBR"))


def test_the_interface_is_as_recorded():
    recorded = RECORD.read_text().splitlines()
    assert list(describe()) == (recorded if has_cuda() else [line for line in recorded if CUDA_MEMORY not in line])


@pytest.mark.parametrize("media_type", NEWER_FORMATS)
def test_newer_formats_come_with_a_newer_gstreamer(media_type):
    if CUDA_MEMORY in media_type and not has_cuda():
        pytest.skip("the build has no CUDA")
    is_newer = "GStreamer 1.22." not in output_of("gst-inspect-1.0", "--version")
    offered = words_of(dict(gst_inspect.pads("j2kcudadec")["src"][1])[media_type]["format"])
    assert NEWER_FORMATS[media_type].intersection(offered) == (NEWER_FORMATS[media_type] if is_newer else set())


def test_the_core_exports_nothing_of_what_it_links():
    """Its copy of the CUDA runtime must not meet an application's."""
    (core,) = libraries()[1].parent.glob("libj2kcuda-core-*.so")
    names = symbols(core, "TDBR")
    assert names
    assert [name for name in names if "j2kcuda::" not in name] == []


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in describe()))
