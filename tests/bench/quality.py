#!/usr/bin/env python3
"""Compares j2kcudaenc's RGB PSNR and lossless sizes with OpenJPEG's and OpenJPH's, as a Markdown table.

Needs numpy, Pillow, opj_compress, opj_decompress and ojph_compress; and matplotlib for the plot.
Exits with 1 if a target is missed.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

RATES = (0.5, 1, 2, 4)
PEERS = {"classic": "OpenJPEG", "ht": "OpenJPH"}
ALLOWED_LOSS = {"classic": 0.1, "ht": 0.3}


def run(*command):
    subprocess.run([str(part) for part in command], check=True, capture_output=True)


class Photo:
    def __init__(self, path, folder, backend):
        self.name, self.backend = path.stem, backend
        self.ppm, self.raw = folder / f"{self.name}.ppm", folder / f"{self.name}.rgb"
        picture = Image.open(path).convert("RGB")
        picture.save(self.ppm)
        self.width, self.height = picture.size
        pixels = picture.tobytes()
        self.raw.write_bytes(pixels)
        self.samples = np.frombuffer(pixels, np.uint8)

    def psnr(self, codestream):
        decoded = codestream.with_suffix(".ppm")
        run("opj_decompress", "-i", codestream, "-o", decoded)
        errors = np.frombuffer(decoded.read_bytes()[-self.samples.size :], np.uint8).astype(np.float32) - self.samples
        decoded.unlink()
        mean_square = np.mean(errors**2, dtype=np.float64)
        return 10 * math.log10(255**2 / mean_square) if mean_square > 0 else math.inf

    def encode(self, coder, size, out):
        """At 125 frames a second a kbit/s is a byte a frame."""
        raw = f"format=rgb width={self.width} height={self.height} framerate=125/1 plane-strides=<{3 * self.width}>"
        pipeline = f"! rawvideoparse {raw} ! j2kcudaenc backend={self.backend} coder={coder} bitrate={size} ! filesink"
        run("gst-launch-1.0", "filesrc", f"location={self.raw}", *pipeline.split(), f"location={out}")

    def encode_with_peer(self, coder, rate, out):
        """Both default to 5 levels and 64x64 blocks, as j2kcudaenc does."""
        if coder == "classic":
            return run("opj_compress", "-i", self.ppm, "-o", out, *(["-I", "-r", 24 / rate] if rate else []))
        if not rate:
            return run("ojph_compress", "-i", self.ppm, "-o", out, "-reversible", "true")
        fine, coarse = 1e-4, 0.5
        for _ in range(9):
            step = math.sqrt(fine * coarse)
            run("ojph_compress", "-i", self.ppm, "-o", out, "-qstep", step)
            fine, coarse = (step, coarse) if 8 * out.stat().st_size > rate * self.width * self.height else (fine, step)

    def compare(self, coder, rate):
        theirs, ours = (self.raw.with_name(f"{self.name}-{coder}-{rate}-{who}.j2c") for who in ("theirs", "ours"))
        self.encode_with_peer(coder, rate, theirs)
        self.encode(coder, theirs.stat().st_size if rate else 0, ours)
        return {
            "photo": self.name,
            "coder": coder,
            "rate": 8 * theirs.stat().st_size / (self.width * self.height),
            "share": ours.stat().st_size / theirs.stat().st_size,
            "ours": self.psnr(ours),
            "theirs": self.psnr(theirs),
            "lossless": not rate,
        }


def meets_targets(row):
    if row["lossless"]:
        return row["ours"] == math.inf and row["share"] <= 1.01
    return row["ours"] >= row["theirs"] - ALLOWED_LOSS[row["coder"]] and 0.97 <= row["share"] <= 1


def plot(rows, photos, path):
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "j2kcuda"})
    figure, axes = pyplot.subplots(1, len(photos), figsize=(5 * len(photos), 4), squeeze=False, layout="constrained")
    for axis, photo in zip(axes[0], photos, strict=True):
        for colour, (coder, peer) in zip(("C0", "C1"), PEERS.items(), strict=True):
            own = [row for row in rows if (row["photo"], row["coder"], row["lossless"]) == (photo.name, coder, False)]
            for key, style, label in (("ours", "-o", f"j2kcudaenc coder={coder}"), ("theirs", ":x", peer)):
                axis.plot([row["rate"] for row in own], [row[key] for row in own], style, color=colour, label=label)
        axis.set(title=photo.name, xlabel="bits a pixel", ylabel="RGB PSNR, dB")
        axis.legend()
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    os.environ.setdefault("GST_PLUGIN_PATH", str(Path(__file__).resolve().parents[2] / "build/gst"))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        photos = [Photo(path, Path(folder), arguments.backend) for path in arguments.photos]
        cases = [(photo, coder, rate) for photo in photos for coder in PEERS for rate in (*RATES, 0)]
        rows = list(pool.map(lambda case: Photo.compare(*case), cases))
    print("| Photo | Coder | Bits a pixel | PSNR, dB | Peer's | Size, % of peer's |\n|---|---|--:|--:|--:|--:|")
    for row in rows:
        quality = "lossless | lossless" if row["lossless"] else f"{row['ours']:.2f} | {row['theirs']:.2f}"
        print(
            f"| {row['photo']} | {row['coder']} | {row['rate']:.2f} | {quality} | {100 * row['share']:.2f} |"
            + ("" if meets_targets(row) else " MISSED")
        )
    if arguments.plot:
        plot(rows, photos, arguments.plot)
    return 0 if all(map(meets_targets, rows)) else 1


if __name__ == "__main__":
    sys.exit(main())
