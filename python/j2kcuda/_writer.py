"""Runs a pipeline and gives it arrays as video frames."""

import os
import warnings
from collections.abc import Sequence
from enum import IntEnum
from fractions import Fraction

from j2kcuda._dlpack import SupportsDLPack, capsule_of, take
from j2kcuda._frame import Frame
from j2kcuda._library import NO_TIME, ErrorSlot, LentArray, PipelineError, library, release_with
from j2kcuda._reader import WAIT_NANOSECONDS, PipelineWarning, quote

ANY_STREAM = -2
LARGEST_INT = 2**31 - 1


class WriteResult(IntEnum):
    READY = 0
    NOTHING_YET = 1
    END = 2
    WARNING = 3
    ERROR = 4


def rate_field(framerate: float | Fraction | str) -> str:
    rate = Fraction(framerate).limit_denominator(100_000)
    if not 0 <= rate.numerator <= LARGEST_INT:
        raise ValueError(f"{framerate} is no frame rate")
    return f"framerate={rate.numerator}/{rate.denominator}"


def planes_of(frame: object) -> Sequence[SupportsDLPack]:
    planes = frame.planes if isinstance(frame, Frame) else frame if isinstance(frame, list | tuple) else [frame]
    arrays = [plane for plane in planes if isinstance(plane, SupportsDLPack)]
    if len(arrays) < len(planes):
        raise TypeError("a frame is an array that has __dlpack__, or a list of such planes")
    return arrays


def abandon(writer: int) -> None:
    library().j2kcuda_writer_close(writer)
    warnings.warn("a j2kcuda.Writer was never closed, so its output is incomplete", PipelineWarning, stacklevel=1)


class Writer:
    """A running pipeline that takes arrays with no copy, for one thread at a time.

    `description` is written as for gst-launch-1.0, from the element that takes the frames to the sink. `format` and
    `colorimetry` are GStreamer's names. The output is complete after `close`, or the end of a `with`.
    """

    def __init__(
        self,
        description: str,
        *,
        framerate: float | Fraction | str | None = None,
        format: str | None = None,
        colorimetry: str | None = None,
    ) -> None:
        self._fields = [] if framerate is None else [rate_field(framerate)]
        for name, value in (("format", format), ("colorimetry", colorimetry)):
            if value is not None:
                self._fields.append(f"{name}=(string){quote(value)}")
        error = ErrorSlot()
        self._writer = library().j2kcuda_writer_open(os.fsencode(description), error)
        if not self._writer:
            raise PipelineError(error.take())
        self._abandon = release_with(self, abandon, self._writer)

    def write(self, frame: SupportsDLPack | Sequence[SupportsDLPack], pts: int | None = None) -> None:
        """Queues an array of rows, columns and channels, a list of planes, or an item's `Frame`.

        The pipeline reads the memory later, so it must not be changed afterwards. `pts` is in nanoseconds; without
        it the frame follows the one before. This waits while the pipeline is behind.
        """
        if pts is not None and not 0 <= pts < 2**63:
            raise ValueError(f"{pts} is no timestamp")
        planes = planes_of(frame)
        if self._wait() == WriteResult.END:
            self._stop()
            raise PipelineError("the pipeline has ended, and takes no more frames")
        # A Frame does not know on which stream it has been drawn on.
        caps, stream = (frame.caps, ANY_STREAM) if isinstance(frame, Frame) else ("video/x-raw", None)
        fields = ", ".join([caps, *self._fields]).encode()
        time, error = NO_TIME if pts is None else int(pts), ErrorSlot()
        capsules = [capsule_of(plane) for plane in planes]
        arrays = (LentArray * len(capsules))(*map(take, capsules))
        if not library().j2kcuda_writer_push(self._writer, arrays, len(arrays), fields, time, stream, error):
            raise ValueError(error.take())

    def close(self) -> None:
        """Waits until the pipeline has taken every frame and finished its output."""
        if not self._abandon.alive:
            return
        library().j2kcuda_writer_end(self._writer)
        try:
            self._wait()
        finally:
            self._stop()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stop(self) -> None:
        if self._abandon.detach():
            library().j2kcuda_writer_close(self._writer)

    def _wait(self) -> WriteResult:
        if not self._abandon.alive:
            raise PipelineError("the writer is closed")
        while True:
            error = ErrorSlot()
            result = WriteResult(library().j2kcuda_writer_wait(self._writer, WAIT_NANOSECONDS, error))
            if result in (WriteResult.READY, WriteResult.END):
                return result
            if result == WriteResult.WARNING:
                warnings.warn(error.take(), PipelineWarning, stacklevel=3)
            if result == WriteResult.ERROR:
                self._stop()
                raise PipelineError(error.take())
