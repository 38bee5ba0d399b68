"""One batch, and where its pictures came from."""

import ctypes
from dataclasses import dataclass, field
from typing import Literal

from j2kcuda._array import TYPE_NAMES
from j2kcuda._dlpack import Exported
from j2kcuda._frame import Frame
from j2kcuda._library import NO_TIME, BatchInfo, ErrorSlot, ItemInfo, PipelineError, Sample, library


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
    frame: Frame | None = field(default=None, compare=False)  # With keep-frames=true.
    file_index: int | None = None  # These two are from j2ksequencesrc.
    file_name: str | None = None

    def to_picture(self, x: float, y: float) -> tuple[float, float]:
        """Maps a point of the tensor, such as the corner of a box, back to the picture."""
        return (
            (x - self.padding[0]) / self.scale[0] + self.crop[0],
            (y - self.padding[1]) / self.scale[1] + self.crop[1],
        )


def read_item(sample: Sample, index: int) -> Item:
    info = ItemInfo()
    if not library().j2kcuda_sample_get_item(sample, index, info):
        raise PipelineError(f"the batch's meta lacks item {index}")
    pts = None if info.pts == NO_TIME else info.pts
    frame = library().j2kcuda_sample_get_frame(sample, index)
    file_index = ctypes.c_uint64()
    file_name = library().j2kcuda_sample_get_file(sample, index, file_index)
    return Item(
        info.source.decode(),
        pts,
        bool(info.corrupted),
        tuple(info.size),
        tuple(info.crop),
        tuple(info.padding),
        tuple(info.scale),
        Frame(Sample(ctypes.c_void_p(frame))) if frame else None,
        None if file_name is None else file_index.value,
        None if file_name is None else file_name.decode(),
    )


class Batch(Exported):
    """A tensor for `torch.from_dlpack`, `numpy.from_dlpack` and their like.

    Its memory is not used again while it, or any array made of it, lives. Only the first `count` items hold
    pictures; the rest are zeros.
    """

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        info, error = BatchInfo(), ErrorSlot()
        if not library().j2kcuda_sample_get_batch(sample, info, error):
            raise PipelineError(error.take())
        super().__init__(
            (info.device_type, info.device_id),
            lambda stream, error: library().j2kcuda_sample_to_dlpack(sample, stream, error),
        )
        self.shape: tuple[int, int, int, int] = tuple(info.shape)
        self.dtype: str = f"{TYPE_NAMES[info.type_code]}{info.type_bits}"
        self.layout: Literal["nchw", "nhwc"] = "nhwc" if info.is_nhwc else "nchw"
        self.count: int = info.count
        self.items: tuple[Item, ...] = tuple(read_item(sample, index) for index in range(info.count))

    def __repr__(self) -> str:
        return f"<j2kcuda.Batch {self.shape} {self.dtype} {self.layout} on {self.device}, {self.count} valid>"
