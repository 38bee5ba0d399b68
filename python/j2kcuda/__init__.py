"""Batches of pictures from GStreamer pipelines as DLPack tensors, with no copy.

for batch in j2kcuda.tensors("filesrc location=a.jp2 ! j2kcudadec ! cudatensorconvert"):
    x = torch.from_dlpack(batch)
"""

from j2kcuda._batch import Batch, Item
from j2kcuda._library import PipelineError
from j2kcuda._reader import PipelineWarning, Reader, quote, tensors

__all__ = ["Batch", "Item", "PipelineError", "PipelineWarning", "Reader", "quote", "tensors"]
