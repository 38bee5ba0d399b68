"""The source frame of a batch's item."""

import ctypes
from fractions import Fraction

from j2kcuda._dlpack import Exported
from j2kcuda._library import ErrorSlot, FrameInfo, PipelineError, Sample, library

ALL_PLANES = -1


class Plane(Exported):
    """One plane of a frame: rows, columns and, if it has several, channels."""

    def __init__(self, sample: Sample, device: tuple[int, int], index: int) -> None:
        super().__init__(device, lambda stream, error: library().j2kcuda_frame_to_dlpack(sample, index, stream, error))


class Frame(Plane):
    """A frame as it came into cudatensorconvert. Nothing else uses its memory, so it may be drawn on.

    As an array it has rows, columns and channels, in the order of its format. If its planes differ in size, as
    those of NV12 do, only its `planes` are arrays.
    """

    def __init__(self, sample: Sample) -> None:
        info, error = FrameInfo(), ErrorSlot()
        if not library().j2kcuda_frame_get_info(sample, info, error):
            raise PipelineError(error.take())
        device = (info.device_type, info.device_id)
        super().__init__(sample, device, ALL_PLANES)
        self._sample = sample
        self.format: str = info.format.decode()
        self.size: tuple[int, int] = tuple(info.size)  # Width and height.
        self.framerate: Fraction = Fraction(*info.rate)  # 0 if it is not known.
        self.planes: tuple[Plane, ...] = tuple(Plane(sample, device, index) for index in range(info.planes))

    @property
    def caps(self) -> str:
        """They also give the colorimetry, and what a carrier holds."""
        text = library().gst_caps_to_string(library().gst_sample_get_caps(self._sample))
        try:
            return ctypes.string_at(text).decode()
        finally:
            library().g_free(text)

    def __repr__(self) -> str:
        return f"<j2kcuda.Frame {self.size[0]}x{self.size[1]} {self.format} on {self.device}>"
