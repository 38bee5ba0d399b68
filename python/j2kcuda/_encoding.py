"""Arrays to pictures."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, overload

from j2kcuda import _arguments as check
from j2kcuda._array import Array
from j2kcuda._extension import CODES, CodecError, native_call

Coder = Literal["classic", "ht"]
Container = Literal["codestream", "file"]


class Tensor(Protocol):
    def __dlpack_device__(self) -> Any: ...


@overload
def encode(
    array: Tensor | memoryview,
    *,
    bits: int | None = ...,
    coder: Coder = ...,
    quality: int | None = ...,
    max_bytes: int | None = ...,
    container: Container = ...,
    tile: int | None = ...,
) -> bytes: ...
@overload
def encode(
    array: Sequence[Tensor | memoryview],
    *,
    bits: int | None = ...,
    coder: Coder = ...,
    quality: int | None = ...,
    max_bytes: int | None = ...,
    container: Container = ...,
    tile: int | None = ...,
) -> list[bytes]: ...
def encode(
    array: Any,
    *,
    bits: int | None = None,
    coder: Coder = "classic",
    quality: int | None = None,
    max_bytes: int | None = None,
    container: Container = "codestream",
    tile: int | None = None,
) -> bytes | list[bytes]:
    """Encodes an integer array of the shape (height, width) or (height, width, bands), or a list of them.

    It is lossless unless `quality` (1 to 100) or `max_bytes` is given. `bits` is the samples' depth. By default it is
    their type's, or what `decode` found, and a sample that does not fit is an error. `container="file"` writes JP2, or
    JPH for `coder="ht"`. `tile` is the side of square tiles.
    """
    is_single = not isinstance(array, list | tuple)
    arrays = [array] if is_single else list(array)

    def optional(name: str, value: int | None, most: int) -> int:
        return 0 if value is None else check.whole_number(name, value, 1, most)

    with native_call() as native:
        encoded = native.encode(
            arrays,
            [optional("bits", bits, 16) or (each.bits if isinstance(each, Array) else 0) for each in arrays],
            check.choose("coder", coder, {"classic": False, "ht": True}),
            optional("quality", quality, 100),
            optional("max_bytes", max_bytes, 2**62),
            check.choose("container", container, {"codestream": False, "file": True}),
            optional("tile", tile, check.MOST_SIDE),
        )
    for index, ((code, message, _), _) in enumerate(encoded):
        if CODES[code] != "ok":
            raise CodecError(
                message if is_single else f"array {index}: {message}", CODES[code], None if is_single else index
            )
    results: list[bytes] = [data for _, data in encoded]
    return results[0] if is_single else results
