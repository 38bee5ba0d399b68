"""nvmm_surfaces.py PIPELINE FILE: writes the pixels of the pipeline's pinned surfaces, and prints their labels."""

import ctypes
import struct
import sys

from gst_calls import buffers, bytes_of

ROWS_AND_BYTES = {1: [(1, 4)], 2: [(1, 1), (0.5, 1)], 3: [(1, 1), (0.5, 0.5), (0.5, 0.5)]}  # For each pixel.

if __name__ == "__main__":
    with open(sys.argv[2], "wb") as pixels:
        for buffer, _ in buffers(sys.argv[1]):
            surface = bytes_of(buffer)
            filled, kind, first = struct.unpack_from("<8xI4xI4xQ", surface)
            width, height, colours, data, planes, *places = struct.unpack(
                "<II4xI24xQI32x8I", ctypes.string_at(first, 116)
            )
            print(len(surface), filled, kind, colours)
            for (rows, size), pitch, offset in zip(ROWS_AND_BYTES[planes], places, places[4:], strict=False):
                for y in range(int(height * rows)):
                    pixels.write(ctypes.string_at(data + offset + y * pitch, int(width * size)))
