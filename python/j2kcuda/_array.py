"""An array that the codec has made."""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from j2kcuda._native import Block

TYPE_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat"}  # By DLPack's codes.


def to_numpy(tensor: Any, dtype: Any, copy: bool | None, advice: str) -> Any:
    """For `__array__`. NumPy calls that, so it has been imported."""
    if tensor.device != "cpu":
        raise TypeError(f"NumPy cannot hold an array on {tensor.device}; take it with torch.from_dlpack, or {advice}")
    if getattr(tensor, "dtype", None) == "bfloat16":
        raise TypeError("NumPy cannot hold bfloat16; take it with torch.from_dlpack, or ask for another dtype")
    array = sys.modules["numpy"].from_dlpack(tensor)
    if copy is False and dtype is not None and array.dtype != dtype:
        raise ValueError(f"{array.dtype} cannot become {dtype} without a copy")
    return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))


class Array:
    """For `torch.from_dlpack`, `cupy.asarray`, `numpy.asarray` and their like, none of which copies it.

    It is complete, so any CUDA stream may use it at once. Its memory lasts as long as it, or anything made of it.
    """

    __slots__ = ("_block", "bits")

    def __init__(self, block: "Block", bits: int | None = None) -> None:
        self._block = block
        self.bits: int = bits or block.type[1]  # Of its deepest band.

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._block.shape)

    @property
    def ndim(self) -> int:
        return len(self._block.shape)

    @property
    def dtype(self) -> str:
        code, bits = self._block.type
        return f"{TYPE_NAMES[code]}{bits}"

    @property
    def device(self) -> str:
        return "cpu" if self._block.device < 0 else f"cuda:{self._block.device}"

    def __repr__(self) -> str:
        return f"<j2kcuda.Array {self.shape} {self.dtype} on {self.device}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0) if self._block.device < 0 else (2, self._block.device)

    def __dlpack__(self, **options: Any) -> Any:
        return self._block.export().__dlpack__(**options)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device == "cpu" or self.dtype == "bfloat16":
            raise AttributeError(f"{self!r} has no __cuda_array_interface__")
        kind = f"<{self.dtype[0]}{self._block.type[1] // 8}"
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": kind,
            "data": (self._block.address, False),
            "strides": None,
        }

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return to_numpy(self, dtype, copy, 'ask for device="cpu"')

    def tobytes(self) -> bytes:
        """Its samples in C order, if it is on the CPU."""
        if self.device != "cpu":
            raise TypeError(f'an array on {self.device} has no bytes on the host; ask for device="cpu"')
        return bytes(self._block.export())
