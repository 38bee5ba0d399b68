"""Arrays, and JPEG 2000 files built around them, for the tests of the array interface."""

import struct

import numpy as np
import torch

import j2kcuda


def host(array):
    return torch.from_dlpack(array).cpu().numpy()


def noise(shape, bits=8, signed=False, seed=0):
    """It reaches both ends of its range."""
    least = -(1 << bits - 1) if signed else 0
    array = np.random.default_rng(seed).integers(least, least + (1 << bits), shape)
    array.flat[0], array.flat[-1] = least, least + (1 << bits) - 1
    return array.astype(f"{'i' if signed else 'u'}{1 if bits <= 8 else 2}")


def scene(height, width, seed=0):
    """Smooth RGB."""
    y, x = np.mgrid[:height, :width]
    waves = [np.sin(x / (37 + 5 * c) + seed) * np.cos(y / (29 + 7 * c) - seed) for c in range(3)]
    return np.rint(127 + 120 * np.stack(waves, -1)).astype(np.uint8)


def box(kind, body):
    return struct.pack(">I4s", len(body) + 8, kind) + body


def jp2(array, space, boxes=b"", bits=None):
    """The codestream loses the comment in which our encoder states its colours."""
    stream = j2kcuda.encode(array, bits=bits).replace(b"j2kcuda colour", b"another remark")
    height, width, bands = (*array.shape, 1)[:3]
    head = box(b"ihdr", struct.pack(">IIHBBBB", height, width, bands, (bits or 8 * array.itemsize) - 1, 7, 0, 0))
    head += box(b"colr", struct.pack(">BHI", 1, 0, space)) + boxes
    return box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", b"jp2 \0\0\0\0jp2 ") + box(b"jp2h", head) + box(b"jp2c", stream)


def palette_boxes(table):
    """For 8-bit entries, all looked up by the first component."""
    entries, columns = table.shape
    mapping = b"".join(struct.pack(">HBB", 0, 1, column) for column in range(columns))
    return box(b"pclr", struct.pack(">HB", entries, columns) + b"\x07" * columns + table.tobytes()) + box(
        b"cmap", mapping
    )
