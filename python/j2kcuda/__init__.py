"""JPEG 2000 and HTJ2K on the GPU: arrays, a training loader, and GStreamer pipelines as tensors.

x = torch.from_dlpack(j2kcuda.decode("a.jp2"))

for batch in j2kcuda.tensors("filesrc location=a.jp2 ! j2kcudadec ! cudatensorconvert"):
    x = torch.from_dlpack(batch)
"""

from j2kcuda._array import Array
from j2kcuda._batch import Batch, Item
from j2kcuda._decoding import Component, Info, decode, info
from j2kcuda._encoding import encode
from j2kcuda._extension import CodecError, CodecWarning
from j2kcuda._frame import Frame, Plane
from j2kcuda._library import PipelineError
from j2kcuda._loader import LoadedBatch, Loader
from j2kcuda._reader import PipelineWarning, Reader, quote, tensors
from j2kcuda._writer import Writer

__all__ = [
    "Array",
    "Batch",
    "CodecError",
    "CodecWarning",
    "Component",
    "Frame",
    "Info",
    "Item",
    "LoadedBatch",
    "Loader",
    "PipelineError",
    "PipelineWarning",
    "Plane",
    "Reader",
    "Writer",
    "decode",
    "encode",
    "info",
    "quote",
    "tensors",
]
