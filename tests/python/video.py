"""Random video in files, and what it should become, in float64."""

import re
import subprocess
import uuid

import numpy as np
import torch

import j2kcuda

# The colour model, depth, chroma steps across and down, and whether there is alpha.
FORMATS = {
    "RGB": ("rgb", 8, 1, 1, False),
    "RGBA": ("rgb", 8, 1, 1, True),
    "GBR_12LE": ("rgb", 12, 1, 1, False),
    "GRAY8": ("gray", 8, 1, 1, False),
    "GRAY16_LE": ("gray", 16, 1, 1, False),
    "NV12": ("ycbcr", 8, 2, 2, False),
    "I422_10LE": ("ycbcr", 10, 2, 1, False),
    "Y444_16LE": ("ycbcr", 16, 1, 1, False),
}
# The weights of red and blue, and whether the range is full.
COLORIMETRIES = {
    "bt601": (0.299, 0.114, False),
    "bt709": (0.2126, 0.0722, False),
    "bt2020": (0.2627, 0.0593, False),
    "1:4:0:0": (0.299, 0.114, True),
}
SITES = {"jpeg": (0.5, 0.5), "mpeg2": (0, 0.5), "cosited": (0, 0)}


class Video:
    """Its width must be a multiple of 8, and its height even, so that GStreamer's rows have no padding."""

    def __init__(self, folder, format, width=72, height=46, frames=1, colorimetry="bt709", site="mpeg2", seed=1):
        self.folder, self.format, self.width, self.height = folder, format, width, height
        self.colorimetry, self.site = colorimetry, site
        self.model, self.depth, self.dx, self.dy, has_alpha = FORMATS[format]
        self.largest = 2**self.depth - 1
        shapes = [(height, width)] + [(height // self.dy, width // self.dx)] * (0 if self.model == "gray" else 2)
        random = np.random.default_rng(seed)
        self.planes = [random.integers(0, 2**self.depth, (frames, *shape)) for shape in shapes + shapes[:has_alpha]]

    def source(self):
        planes = self.planes
        if self.format in ("RGB", "RGBA"):
            planes = [np.stack(planes, axis=-1)]
        if self.format == "NV12":
            planes = [planes[0], np.stack(planes[1:], axis=-1)]
        if self.format == "GBR_12LE":
            planes = planes[1:] + planes[:1]
        frames = np.hstack([plane.reshape(len(plane), -1) for plane in planes]).astype(
            "u1" if self.depth == 8 else "<u2"
        )
        path = self.folder / uuid.uuid4().hex
        frames.tofile(path)
        colour = f",colorimetry={self.colorimetry},chroma-site={self.site}" if self.model == "ycbcr" else ""
        return (
            f"filesrc location={path} blocksize={frames[0].nbytes} "
            f"! video/x-raw,format={self.format},width={self.width},height={self.height},framerate=25/1{colour}"
        )

    def full_planes(self):
        """NCHW, with chroma interpolated linearly between its sites."""

        def stretch(plane, axis, pixels, site):
            if plane.shape[axis] == pixels:
                return plane
            sites = 2 * np.arange(plane.shape[axis]) + site
            return np.apply_along_axis(lambda line: np.interp(np.arange(pixels), sites, line), axis, plane)

        across, down = SITES[self.site]
        planes = [stretch(stretch(plane * 1.0, 2, self.width, across), 1, self.height, down) for plane in self.planes]
        return np.stack(planes, axis=1)

    def rgb(self, planes=None):
        """From 0 to 1."""
        planes = self.full_planes() if planes is None else planes
        if self.model != "ycbcr":
            return planes[:, [0, 0, 0] if self.model == "gray" else [0, 1, 2]] / self.largest
        red, blue, is_full = COLORIMETRIES[self.colorimetry]
        unit = 2 ** (self.depth - 8)
        y = planes[:, 0] / self.largest if is_full else (planes[:, 0] / unit - 16) / 219
        cb, cr = ((planes[:, c] - 128 * unit) / (self.largest if is_full else 224 * unit) for c in (1, 2))
        r, b = y + 2 * (1 - red) * cr, y + 2 * (1 - blue) * cb
        return np.clip(np.stack([r, (y - red * r - blue * b) / (1 - red - blue), b], axis=1), 0, 1)


def values(batch):
    tensor = torch.from_dlpack(batch).cpu()
    return (tensor.double() if tensor.is_floating_point() else tensor.long()).numpy()


def convert(source, backend, properties=""):
    (batch,) = j2kcuda.tensors(f"{source} ! cudatensorconvert backend={backend} {properties}")
    return values(batch)


def launch(description):
    return subprocess.run(
        ["gst-launch-1.0", "-m", *description.split()], capture_output=True, text=True, timeout=60, check=False
    )


def measure(description):
    """Returns the frames' messages and the totals, each a dict of numbers, arrays and strings."""
    run = launch(description)
    assert run.returncode == 0, run.stderr
    messages = {"cudaimagestats": [], "cudaimagestats-total": []}
    for name, text in re.findall(r"\(element\): (cudaimagestats[a-z-]*), (.*);", run.stdout):
        fields = {}
        for field, kind, value in re.findall(r"([\w-]+)=\((\w+)\)(<[^>]*>|[^,]*)", text):
            if value.startswith("<"):
                fields[field] = np.array(value.strip("<>").replace("(double)", "").split(","), dtype=float)
            else:
                fields[field] = value if kind in ("string", "boolean") else float(value)
        messages[name].append(fields)
    return messages["cudaimagestats"], messages["cudaimagestats-total"]
