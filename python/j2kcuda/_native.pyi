"""The compiled module. python/native/module.cpp defines it."""

from collections.abc import Sequence
from typing import Any

Outcome = tuple[int, str, str]  # The status's code and message, and what was assumed.
Sources = list[str | memoryview]  # Paths and bytes.

class Failure(Exception):
    """Its arguments are a status's code and message."""

class Block:
    shape: list[int]
    device: int  # -1 for the host.
    type: tuple[int, int]  # DLPack's code, and the bits.
    address: int
    def export(self) -> Any: ...

class Request:
    def __init__(
        self,
        samples: int,
        region: Sequence[int],
        reduce: int,
        bands: Sequence[int],
        colorimetry: str,
        max_pixels: int,
        stops: bool,
        /,
    ) -> None: ...

class Loading:
    def __init__(
        self,
        size: Sequence[int],
        crop_size: Sequence[int],
        crop_area: Sequence[float],
        flips: bool,
        mean: Sequence[float],
        deviation: Sequence[float],
        dtype: int,
        is_grey: bool,
        reduces: bool,
        /,
    ) -> None: ...

def info(sources: Sources, max_pixels: int, /) -> dict[str, Any]: ...
def decode(
    sources: Sources, request: Request, device: int, outputs: list[Any], is_stack: bool, /
) -> list[tuple[Outcome, Block | None, int]]: ...
def encode(
    inputs: list[Any], bits: Sequence[int], is_ht: bool, quality: int, max_bytes: int, is_file: bool, tile: int, /
) -> list[tuple[Outcome, bytes]]: ...
def load(
    sources: Sources, seeds: Sequence[int], request: Request, loading: Loading, device: int, helper: int, /
) -> tuple[list[tuple[Outcome, tuple[int, int, int, int], bool]], Block | None]: ...
def current_gpu() -> int: ...
def free_memory() -> None: ...
def stop() -> None: ...
