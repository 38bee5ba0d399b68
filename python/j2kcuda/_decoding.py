"""Pictures to arrays."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, overload

from j2kcuda import _arguments as check
from j2kcuda._arguments import Source
from j2kcuda._array import Array
from j2kcuda._extension import CODES, MACHINE_FAULTS, CodecError, CodecWarning, native_call

Color = Literal["auto", "as-coded", "srgb"]
OnError = Literal["raise", "skip", "warn"]
SAMPLES = {"auto": 3, "as-coded": 2, "srgb": 1}  # As in the C++ interface.


class Component(NamedTuple):
    width: int
    height: int
    bits: int
    signed: bool


@dataclass(frozen=True)
class Info:
    """All but `components` describe what `decode` gives by default."""

    width: int
    height: int
    bands: int
    bits: int
    signed: bool
    dtype: str
    color: str  # What the coded samples are taken for: gray, rgb, ycbcr, xyz, cmyk or lab.
    components: tuple[Component, ...]  # As coded.
    max_reduce: int
    layers: int
    tile: tuple[int, int]  # Width and height.
    coder: Literal["classic", "ht"]
    reversible: bool  # The wavelet is. The picture is lossless if, besides, nothing was cut off.
    container: Literal["codestream", "file"]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width) if self.bands == 1 else (self.height, self.width, self.bands)


def info(source: Source, *, max_pixels: int = check.DEFAULT_MAX_PIXELS) -> Info:
    """Reads the headers of a path, bytes, a buffer or a binary file. It needs no GPU."""
    given, limit = check.native_source(source), check.pixel_limit(max_pixels)
    try:
        with native_call(starts_threads=False) as native:
            facts = native.info([given], limit)
    except CodecError as error:
        check.raise_fault(CodecError(f"{check.describe_source(given, None)}: {error}", error.code), given)
    bands = [Component(*band) for band in facts.pop("declared")]
    facts["components"] = tuple(Component(*component) for component in facts["components"])
    bits, signed = max(band.bits for band in bands), any(band.signed for band in bands)
    return Info(bands[0].width, bands[0].height, len(bands), bits, signed, **facts)


def window_of(region: Sequence[int] | None) -> list[int]:
    if region is None:
        return [0, 0, 0, 0]
    if len(region) != 4:
        raise ValueError("region must be (x, y, width, height)")
    names = (("x", 0), ("y", 0), ("width", 1), ("height", 1))
    return [
        check.whole_number(f"the region's {name}", n, least, 2**31)
        for (name, least), n in zip(names, region, strict=True)
    ]


@overload
def decode(  # type: ignore[overload-overlap]
    source: Source,
    *,
    region: Sequence[int] | None = ...,
    reduce: int = ...,
    bands: int | Iterable[int] | None = ...,
    color: Color = ...,
    colorimetry: str | None = ...,
    device: object = ...,
    out: None = ...,
    on_error: Literal["raise"] = ...,
    max_pixels: int = ...,
) -> Array: ...
@overload
def decode(
    source: Iterable[Source],
    *,
    region: Sequence[int] | None = ...,
    reduce: int = ...,
    bands: int | Iterable[int] | None = ...,
    color: Color = ...,
    colorimetry: str | None = ...,
    device: object = ...,
    out: None = ...,
    on_error: Literal["raise"] = ...,
    max_pixels: int = ...,
) -> list[Array]: ...
@overload
def decode(
    source: Source | Iterable[Source],
    *,
    region: Sequence[int] | None = ...,
    reduce: int = ...,
    bands: int | Iterable[int] | None = ...,
    color: Color = ...,
    colorimetry: str | None = ...,
    device: object = ...,
    out: Any = ...,
    on_error: OnError = ...,
    max_pixels: int = ...,
) -> Any: ...
def decode(
    source: Any,
    *,
    region: Sequence[int] | None = None,
    reduce: int = 0,
    bands: int | Iterable[int] | None = None,
    color: Color = "auto",
    colorimetry: str | None = None,
    device: object = "cuda",
    out: Any = None,
    on_error: OnError = "raise",
    max_pixels: int = check.DEFAULT_MAX_PIXELS,
) -> Any:
    """Decodes a source, or a list of them, to arrays of the shape (height, width) or (height, width, bands).

    `region` is (x, y, width, height) in full-size pixels, and `reduce` halves the size so many times.
    `color="auto"` applies a palette or YCbCr that the file declares, `"as-coded"` applies nothing, and `"srgb"` gives
    a picture for display. With `out`, the samples go to that array, list or stack of arrays, on its own device, and it
    is returned. With `on_error="skip"` a bad source gives None in its place. `"warn"` is the same, but keeps a picture
    that is only damaged.
    """
    is_single = check.is_source(source) or not isinstance(source, Iterable)
    sources = [check.native_source(each) for each in ([source] if is_single else source)]
    usable = check.choose("on_error", on_error, {"raise": ["ok"], "skip": ["ok"], "warn": ["ok", "damaged"]})
    is_stack = out is not None and not is_single and not isinstance(out, list | tuple)
    outputs = [] if out is None else [out] if is_single or is_stack else list(out)
    if out is not None and not is_stack and len(outputs) != len(sources):
        raise ValueError(f"out holds {len(outputs)} pictures, but there are {len(sources)}")
    with native_call() as native:
        request = native.Request(
            check.choose("color", color, SAMPLES),
            window_of(region),
            check.whole_number("reduce", reduce, 0, 32),
            check.band_numbers(bands),
            colorimetry or "",
            check.pixel_limit(max_pixels),
            on_error == "raise",
        )
        decoded = native.decode(sources, request, check.device_number(device, native.current_gpu()), outputs, is_stack)

    results: list[Any] = []
    remarks: set[str] = {""}
    for index, (outcome, block, bits) in enumerate(decoded):
        code, place = CODES[outcome[0]], None if is_single else index
        if code != "ok":
            fault = check.fault_of(outcome, sources[index], place)
            if on_error == "raise" or code in MACHINE_FAULTS:
                check.raise_fault(fault, sources[index])
            warnings.warn(str(fault), CodecWarning, stacklevel=2)
        if outcome[2] not in remarks:
            remarks.add(outcome[2])
            warnings.warn(f"{check.describe_source(sources[index], place)}: {outcome[2]}", CodecWarning, stacklevel=2)
        if code not in usable:
            results.append(None)
        elif out is None:
            results.append(Array(block, bits))
        elif not is_stack or on_error != "raise":
            results.append(out[index] if is_stack else outputs[index])
    return results[0] if is_single else out if is_stack and on_error == "raise" else results
