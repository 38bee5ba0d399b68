#!/usr/bin/env python3
"""Times j2kcudadec, j2kcudaenc or j2kcudatranscode beside nvJPEG2000 and prints a Markdown table.

Exits with 1 if a checked output is wrong or a speed target is missed.
"""

import csv
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import CUDA_CAPS, OUR_CORES, PEER_QUEUES, ROOT, Programs, make_parser, print_card

# How many times the peer's rate each workload must reach, in decoding and in encoding.
TARGETS = {
    "dci-2k": (10, 8),
    "dci-4k": (8, 8),
    "broadcast-hd": (9, 8),
    "imf-uhd-lossless": (14, 8),
    "blocks-64": (4, 0),
    "ht-uhd": (3.5, 2.5),
    "ht-uhd-lossless": (3.5, 2.5),
    "ht-tiles": (3.5, 2.5),
    "black-dci-2k": (0, 0),
    "black-ht-uhd": (0, 0),
    "openjpeg-2k": (0, 0),
    "openjpeg-4k": (0, 0),
    "openjpeg-hd": (0, 0),
    "openjph-uhd": (0, 0),
    "openjph-tiles": (0, 0),
    "tiled-still": (0, 0),
}
BUS_TARGET = 0.6  # For HT, this share of the bus's limit will do instead.
EXACT = {"imf-uhd-lossless", "blocks-64", "ht-uhd-lossless", "ht-tiles", "openjph-tiles", "tiled-still"}
CAPPED_HT_TARGET = 1.5
ALSO_STAGED = {"dci-2k", "ht-uhd", "ht-uhd-lossless"}
ALSO_REDUCED = {"dci-4k", "ht-uhd"}
# The peer has no byte cap. It is given a PSNR, or for HT a step, and we match the size that comes out.
PEER_PSNR = 50
PEER_STEP = 4.5
LEAST_PSNR = 45
TRANSCODING_TARGET = 4
# The peer quantises a lossy source again, with this step. A coarse one is to its advantage.
TRANSCODED = {"dci-2k": 22, "imf-uhd-lossless": 0}
JPEG_SOURCE = "imf-uhd-lossless"
JPEG_TARGET = 1.5
DCT_TARGET = 0.6


class Workload:
    def __init__(self, arguments, name, folder=None):
        self.arguments, self.name, self.folder = arguments, name, folder or arguments.streams / name
        self.has_peer = arguments.programs.find("bench-peer") and not arguments.no_peer
        self.mean_bytes = statistics.mean(frame.stat().st_size for frame in self.folder.glob("[!.]*"))

    def measure(self, program, *more, **how):
        figures = self.arguments.programs.run(program, self.folder, self.arguments.seconds, *more, **how)
        if self.name in EXACT or program == "bench-transcoder":
            is_right = figures["peak_error"] == 0
        else:
            is_right = figures["psnr"] >= LEAST_PSNR if figures["bytes"] else figures["peak_error"] <= 1
        if figures["checked"] == 0 or not is_right:
            sys.exit(f"{self.name}: wrong or unchecked output from {program}: {figures}")
        return figures

    def measure_ours(self, program, *more):
        return self.measure(program, *more, held=True)

    def measure_peer(self, *more, program="bench-peer", label="nvJPEG2000", queues=PEER_QUEUES):
        runs = []
        for count in queues:
            runs.append(self.measure(program, *more, environment={"CUDA_DEVICE_MAX_CONNECTIONS": count}))
            runs[-1]["setting"] += f", {count} queues"
        best = max(runs, key=lambda run: run["fps"]) | {"latency_ms": min(run["latency_ms"] for run in runs)}
        self.print_row(label, best, "")
        return best

    def print_row(self, codec, figures, note):
        size = f" {figures['bytes'] / 1e6:.3f} MB" if figures["bytes"] else ""
        quality = f", {figures['psnr']:.1f} dB" if size and figures["peak_error"] else ""
        print(
            f"| {self.name} | {codec} ({figures['setting']}){size}{quality} | {figures['fps']:,.0f} "
            f"| {figures['latency_ms']:.2f} | {figures['cores']:.1f} | {figures['device_mib']:,.0f} | {note} |",
            flush=True,
        )

    def report(self, element, ours, peer, target, direction=None):
        """Returns whether the targets were met. The coded bytes cross the bus in that direction."""
        notes, misses = [f"{ours['fps'] / peer['fps']:.2f}x the peer" if peer else "no peer"], []
        share, size = 0, ours["bytes"] or self.mean_bytes
        if direction:
            share = ours["fps"] * size / (1e9 * self.arguments.bus[direction])
            notes.append(f"{share:.0%} of the bus")
            if peer and target and ours["latency_ms"] > peer["latency_ms"]:
                misses.append("MISSES its latency")
        fills_bus = self.name.startswith("ht-") and share >= BUS_TARGET
        if peer and ours["fps"] < target * peer["fps"] and not fills_bus:
            misses.append(f"MISSES {target}x")
        self.print_row(element, ours, ", ".join(notes + misses))
        self.arguments.records.append(
            {"workload": self.name, "element": element, "ours": ours, "peer": peer, "bytes": size, "bus_share": share}
        )
        return not misses

    def decode(self):
        peer = self.measure_peer() if self.has_peer else None
        ours = self.measure_ours("bench-decoder", 0)
        met = self.report("j2kcudadec", ours, peer, TARGETS.get(self.name, (0, 0))[0], "up")
        if TARGETS.get(self.name, (0, 0))[1]:
            picture = self.arguments.programs.run(
                "bench-decoder", self.folder, self.arguments.seconds, 0, "pinned", "", CUDA_CAPS, held=True
            )
            met &= picture["checked"] > 0 and picture["peak_error"] <= 1
            self.print_row("to the default picture", picture, f"off by {picture['peak_error']}")
        if self.name in ALSO_STAGED:
            self.print_row("from ordinary memory", self.measure_ours("bench-decoder", 0, "ordinary"), "")
        if self.name in ALSO_REDUCED:
            reduced = self.measure_ours("bench-decoder", 1)
            self.print_row("reduce=1", reduced, f"{reduced['fps'] / ours['fps']:.1f}x full size")
        return met

    def match_by_quality(self, size):
        """Each step of quality is about 4 % of the size."""
        quality = 92
        for _ in range(4):
            figures = self.measure_ours("bench-encoder", f"quality={quality}")
            if abs(figures["bytes"] / size - 1) <= 0.05:
                break
            quality = min(100, quality + round(math.log(size / figures["bytes"]) / 0.04))
        return f"j2kcudaenc quality={quality}", figures

    def encode(self):
        is_ht = "ht-" in self.name
        peer = self.measure_peer(PEER_STEP if is_ht else PEER_PSNR) if self.has_peer else None
        size, met = peer["bytes"] if peer else self.mean_bytes, True
        if self.name in EXACT:
            label, ours = "j2kcudaenc", self.measure_ours("bench-encoder")
        else:
            label, ours = "j2kcudaenc, capped", self.measure_ours("bench-encoder", f"max-frame-bytes={size:.0f}")
            if is_ht:
                met = self.report(label, ours, peer, CAPPED_HT_TARGET)
                label, ours = self.match_by_quality(size)
        if peer and abs(ours["bytes"] / size - 1) > 0.05:
            sys.exit(f"{self.name}: {ours['bytes']:.0f} bytes do not match {size:.0f}")
        return self.report(label, ours, peer, TARGETS.get(self.name, (0, 0))[1], "down") and met

    def try_peer(self, label, choice, queues):
        """A peer that fails must not cost the other figures. Returns its best run, if it has one."""
        try:
            return self.measure_peer(choice, program="bench-peer-transcoder", label=label, queues=queues)
        except (subprocess.SubprocessError, SystemExit) as failure:
            print(f"| {self.name} | {label} | | | | | failed: {failure} |", flush=True)
            return None

    def transcode(self):
        step = TRANSCODED.get(self.name, PEER_STEP)
        peer = self.try_peer("nvJPEG2000 decode + HT encode", step, PEER_QUEUES) if self.has_peer else None
        target = TRANSCODING_TARGET if self.name in TRANSCODED else 0
        met = self.report("j2kcudatranscode", self.measure_ours("bench-transcoder"), peer, target)
        return met and (bool(peer) or not self.has_peer)

    def transcode_jpeg(self):
        """Not every GPU has each of nvJPEG's decoders, so one is enough."""
        places = ("hardware", "gpu", "cpu") if self.has_peer else ()
        runs = [self.try_peer(f"nvJPEG (Huffman: {place}) + nvJPEG2000", place, PEER_QUEUES[-1:]) for place in places]
        peers = [run for run in runs if run]
        peer = max(peers, key=lambda run: run["fps"], default=None)
        ours = self.measure_ours("bench-transcoder")
        met = self.report("j2kcudatranscode", ours, peer, JPEG_TARGET)
        self.report("j2kcudatranscode", self.measure("bench-transcoder"), peer, 0)
        entropy = self.measure_ours("bench-transcoder", "entropy")
        self.print_row("libjpeg-turbo's entropy decoding alone", entropy, "the limit where the GPU does not decode")
        return met and (bool(peers) or not self.has_peer)


def time_transcoding(arguments):
    results = [
        Workload(arguments, name).transcode() for name in arguments.only or TRANSCODED if name not in ("jpeg", "dct")
    ]
    if not arguments.only or "jpeg" in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            command = [arguments.programs.find("j2kcuda"), "transcode", arguments.streams / JPEG_SOURCE, folder]
            subprocess.run([*command, "--extension=jpg", "--quality=90"], check=True, stdout=subprocess.DEVNULL)
            size = statistics.mean(file.stat().st_size for file in Path(folder).glob("[!.]*"))
            results.append(Workload(arguments, f"jpeg-uhd, {size / 1e6:.2f} MB", Path(folder)).transcode_jpeg())
    if not arguments.only or "dct" in arguments.only:
        rates = arguments.programs.run("bench-dct")
        print(f"\n| Kernel | GB/s | Of a copy's {rates['copy']:,.0f} |\n|---|--:|--:|")
        for kernel in ("inverse", "forward"):
            share = rates[kernel] / rates["copy"]
            results.append(share >= DCT_TARGET)
            miss = "" if results[-1] else f", MISSES {DCT_TARGET:.0%}"
            print(f"| {kernel} DCT | {rates[kernel]:,.0f} | {share:.0%}{miss} |")
    return results


def count_conformance(arguments):
    """Each of the peer's files gets a process of its own, so that a crash costs only that file."""
    data = Path(os.environ.get("J2KCUDA_TEST_DATA", ROOT.parent / "shared/data"))
    with (data / "conformance/manifest.tsv").open() as manifest:
        files = sorted({row["file"] for row in csv.DictReader(manifest, delimiter="\t")})
    ours = subprocess.run(
        [arguments.programs.find("core-tests"), "--gtest_filter=Conformance.*/cuda"],
        capture_output=True,
        text=True,
        check=False,
    )
    passed = ours.stdout.count("[       OK ]")
    print(f"j2kcuda: {passed} of {len(files)} conformance files")
    if peer := arguments.programs.find("bench-peer"):

        def grade(file):
            return subprocess.run(["timeout", "60", peer, "--grade", file], capture_output=True, text=True, check=False)

        with ThreadPoolExecutor(OUR_CORES) as pool:
            misses = {file: run for file, run in zip(files, pool.map(grade, files), strict=True) if run.returncode != 0}
        print(f"nvJPEG2000: {len(files) - len(misses)} of {len(files)} conformance files")
        for file, run in misses.items():
            print(f"  {file}: {run.stderr.strip()[:70] or f'exit status {run.returncode}'}")
    return passed == len(files)


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="of steady state, for each figure")
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    parser.add_argument("--encode", action="store_true", help="encode the frames' pictures instead")
    parser.add_argument(
        "--transcode", action="store_true", help="transcode to HT instead; --only also takes jpeg and dct"
    )
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--record", type=Path, metavar="FILE", help="also write the figures as JSON, for chart.py")
    parser.add_argument(
        "--conformance", action="store_true", help="count the conformance files that each decoder passes"
    )
    arguments = parser.parse_args()
    if not arguments.streams and not arguments.conformance:
        parser.error("name the streams' folder, or --conformance")
    arguments.programs, arguments.records = Programs(arguments.build), []
    results = [count_conformance(arguments)] if arguments.conformance else []
    if arguments.streams:
        print_card()
        arguments.bus = arguments.programs.run("bench-bus")
        print("GB/s:", ", ".join(f"{way} {rate:,.1f}" for way, rate in arguments.bus.items()))
        print(
            "| Workload | Codec | Frames/s | Latency, ms | Host cores | Device MiB | |\n|---|---|--:|--:|--:|--:|---|"
        )
        if arguments.transcode:
            return 0 if all(results + time_transcoding(arguments)) else 1
        names = arguments.only or [name for name, targets in TARGETS.items() if targets[1] or not arguments.encode]
        for name in names:
            try:
                results.append((Workload.encode if arguments.encode else Workload.decode)(Workload(arguments, name)))
            except (subprocess.SubprocessError, SystemExit) as failure:
                print(f"| {name} | | | | | | failed: {failure} |", flush=True)
                results.append(False)
            if arguments.record:
                arguments.record.write_text(json.dumps(arguments.records))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
