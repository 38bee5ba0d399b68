"""Runs a pipeline and gives its batches."""

import ctypes
import os
import warnings
from collections.abc import Iterator
from enum import IntEnum

from j2kcuda._batch import Batch
from j2kcuda._library import ErrorSlot, PipelineError, Sample, library, release_with

WAIT_NANOSECONDS = 100_000_000  # Between waits Python can see a Ctrl-C.


class PipelineWarning(UserWarning):
    """Something cost a frame, or the pipeline is working on the CPU."""


class ReadResult(IntEnum):
    SAMPLE = 0
    NOTHING_YET = 1
    END = 2
    WARNING = 3
    ERROR = 4


class Reader(Iterator[Batch]):
    """A running pipeline, for one thread at a time.

    It stops at its end, on an error, on `close`, at the end of a `with`, or when it is collected.
    """

    def __init__(self, description: str) -> None:
        error = ErrorSlot()
        self._reader = library().j2kcuda_reader_open(os.fsencode(description), error)
        if not self._reader:
            raise PipelineError(error.take())
        self._close = release_with(self, library().j2kcuda_reader_close, self._reader)

    def close(self) -> None:
        """Batches that were already given stay valid."""
        self._close()

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __next__(self) -> Batch:
        while self._close.alive:
            sample, error = ctypes.c_void_p(), ErrorSlot()
            result = library().j2kcuda_reader_next(self._reader, WAIT_NANOSECONDS, sample, error)
            if result == ReadResult.SAMPLE:
                return Batch(Sample(sample))
            if result == ReadResult.WARNING:
                warnings.warn(error.take(), PipelineWarning, stacklevel=2)
            if result in (ReadResult.END, ReadResult.ERROR):
                self.close()
            if result == ReadResult.ERROR:
                raise PipelineError(error.take())
        raise StopIteration


def tensors(description: str) -> Reader:
    """Starts a pipeline, written as for gst-launch-1.0 and ending in cudatensorconvert, and iterates over its batches.

    The pipeline's errors are raised as PipelineError, and its warnings issued as PipelineWarning.
    """
    return Reader(description)


def quote(value: str | os.PathLike[str]) -> str:
    """Makes one property value of a path, whatever characters it holds."""
    return '"' + os.fspath(value).replace("\\", "\\\\").replace('"', '\\"') + '"'
