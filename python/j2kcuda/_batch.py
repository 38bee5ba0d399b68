"""One batch, and where its pictures came from."""

import ctypes
import sys
from dataclasses import dataclass
from typing import Any, Literal

from j2kcuda._library import BatchInfo, ErrorSlot, ItemInfo, PipelineError, library, release_with

NO_TIME = 2**64 - 1
TYPE_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat"}  # By DLPack's codes.
CAPSULE_NAME = b"dltensor"  # A capsule keeps a pointer to it.

new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


@dataclass(frozen=True)
class Item:
    """One picture of a batch. Sizes and the crop are in the picture's full-size pixels."""

    source: str  # The name of its sink pad.
    pts: int | None  # In nanoseconds.
    corrupted: bool
    size: tuple[int, int]  # Width and height.
    crop: tuple[int, int, int, int]  # Left, top, width and height.
    padding: tuple[int, int]  # Left and top, in the tensor.
    scale: tuple[float, float]

    def to_picture(self, x: float, y: float) -> tuple[float, float]:
        """Maps a point of the tensor, such as the corner of a box, back to the picture."""
        return (
            (x - self.padding[0]) / self.scale[0] + self.crop[0],
            (y - self.padding[1]) / self.scale[1] + self.crop[1],
        )


def read_item(sample: ctypes.c_void_p, index: int) -> Item:
    info = ItemInfo()
    if not library().j2kcuda_sample_get_item(sample, index, info):
        raise PipelineError(f"the batch's meta lacks item {index}")
    pts = None if info.pts == NO_TIME else info.pts
    return Item(
        info.source.decode(),
        pts,
        bool(info.corrupted),
        tuple(info.size),
        tuple(info.crop),
        tuple(info.padding),
        tuple(info.scale),
    )


class Batch:
    """A tensor for `torch.from_dlpack`, `numpy.from_dlpack` and their like.

    Its memory is not used again while it, or any array made of it, lives. Only the first `count` items hold
    pictures; the rest are zeros.
    """

    def __init__(self, sample: ctypes.c_void_p) -> None:
        self._sample = sample
        release_with(self, library().gst_mini_object_unref, sample)
        info, error = BatchInfo(), ErrorSlot()
        if not library().j2kcuda_sample_get_batch(sample, info, error):
            raise PipelineError(error.take())
        self._device: tuple[int, int] = (info.device_type, info.device_id)
        self.shape: tuple[int, int, int, int] = tuple(info.shape)
        self.dtype: str = f"{TYPE_NAMES[info.type_code]}{info.type_bits}"
        self.layout: Literal["nchw", "nhwc"] = "nhwc" if info.is_nhwc else "nchw"
        self.device: str = "cpu" if info.device_type == 1 else f"cuda:{info.device_id}"
        self.count: int = info.count
        self.items: tuple[Item, ...] = tuple(read_item(sample, index) for index in range(info.count))

    def __repr__(self) -> str:
        return f"<j2kcuda.Batch {self.shape} {self.dtype} {self.layout} on {self.device}, {self.count} valid>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """NumPy calls this, so it has been imported."""
        if self.device != "cpu" or self.dtype == "bfloat16":
            raise TypeError(
                f"NumPy cannot hold a {self.dtype} batch on {self.device}; take it with torch.from_dlpack, "
                "or ask the pipeline for system memory (other/tensors) and another dtype"
            )
        numpy = sys.modules["numpy"]
        array = numpy.from_dlpack(self)
        if copy is False and dtype is not None and array.dtype != dtype:
            raise ValueError(f"a {self.dtype} batch cannot become {dtype} without a copy")
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Gives an unversioned capsule, which the protocol allows whatever `max_version` is."""
        if copy or (dl_device is not None and tuple(dl_device) != self._device):
            raise BufferError(f"a batch is not copied or moved; take it on {self.device}, and copy that")
        error = ErrorSlot()
        tensor = library().j2kcuda_sample_to_dlpack(self._sample, stream, error)
        if not tensor:
            raise BufferError(error.take())
        return new_capsule(tensor, CAPSULE_NAME, library().j2kcuda_python_delete_capsule)
