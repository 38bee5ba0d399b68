"""Checks the arguments that the array functions share."""

import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO, NoReturn, TypeVar

from j2kcuda._extension import CODES, CodecError

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO
Choice = TypeVar("Choice")

HOST = -1
DEFAULT_MAX_PIXELS = 2**28
MOST_SIDE = 2**24


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}; it must be from {least} to {most}")
    return number


def choose(name: str, value: str, choices: Mapping[str, Choice]) -> Choice:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")
    return choices[value]


def device_number(device: object, current: int) -> int:
    """Also takes a torch.device."""
    found = re.fullmatch(r"cpu|cuda(?::(\d{1,4}))?", str(device))
    if not found:
        raise ValueError(f'device is {device!r}; it must be "cpu", "cuda" or such as "cuda:1"')
    return HOST if found[0] == "cpu" else int(found[1] or current)


def band_numbers(bands: int | Iterable[int] | None) -> list[int]:
    if bands is None:
        return []
    numbers = [whole_number("a band", band, 0, 2**14) for band in (bands if isinstance(bands, Iterable) else [bands])]
    if not numbers:
        raise ValueError("bands is empty; leave it out to get all")
    return numbers


def pixel_limit(max_pixels: int) -> int:
    return whole_number("max_pixels", max_pixels, 1, 2**30)


def is_source(value: object) -> bool:
    """A NumPy array of names is a list, and one of bytes a source."""
    if isinstance(value, str | os.PathLike | bytes) or hasattr(value, "read"):
        return True
    try:
        return memoryview(value).format in ("B", "b", "c")  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False


def native_source(source: Any) -> str | memoryview:
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if not is_source(source):
        raise TypeError(
            f"a source must be a path, bytes, a buffer of bytes or a binary file, not {type(source).__name__}"
        )
    try:
        view = memoryview(source)
    except TypeError:
        view = memoryview(source.read())
    return view if view.c_contiguous else memoryview(view.tobytes())


def describe_source(source: str | memoryview, index: int | None) -> str:
    if isinstance(source, str):
        return source
    return "the picture" if index is None else f"picture {index}"


def fault_of(outcome: Sequence[Any], source: str | memoryview, index: int | None) -> CodecError:
    return CodecError(f"{describe_source(source, index)}: {outcome[1]}", CODES[outcome[0]], index)


def raise_fault(fault: CodecError, source: str | memoryview) -> NoReturn:
    """A file that is not there raises what `open` would."""
    if isinstance(source, str):
        os.stat(source)
    raise fault
