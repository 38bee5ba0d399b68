#!/usr/bin/env python3
"""Times j2kcudadec or j2kcudaenc beside nvJPEG2000 and prints a Markdown table.

Exits with 1 if a checked output is wrong or a speed target is missed.
"""

import argparse
import csv
import json
import math
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUR_CORES = 8
# How many times the peer's rate each workload must reach, in decoding and in encoding.
TARGETS = {
    "dci-2k": (3, 4),
    "dci-4k": (3, 4),
    "broadcast-hd": (3, 4),
    "imf-uhd-lossless": (3, 4),
    "ht-uhd": (2, 1.5),
    "ht-uhd-lossless": (2, 1.5),
    "ht-tiles": (2, 1.5),
}
EXACT = {"imf-uhd-lossless", "ht-uhd-lossless", "ht-tiles"}
ALSO_REDUCED = {"dci-4k", "ht-uhd"}
# The peer has no byte cap. It is given a PSNR, or for HT a step, and we match the size that comes out.
PEER_PSNR = 50
PEER_STEP = 4.5
LEAST_PSNR = 45


def find_program(build, name):
    return shutil.which(name, path=f"{build}/tests/bench:{build}/tests:{os.environ['PATH']}")


def choose_cores():
    """Logical processors, on as many different cores as there are."""

    def rank_among_siblings(cpu):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return siblings.exists() and re.split("[,-]", siblings.read_text().strip())[0] != str(cpu)

    return sorted(os.sched_getaffinity(0), key=lambda cpu: (rank_among_siblings(cpu), cpu))[:OUR_CORES]


class Workload:
    def __init__(self, arguments, name):
        self.arguments, self.name = arguments, name
        self.has_peer = find_program(arguments.build, "bench-peer") and not arguments.no_peer

    def measure(self, program, *more, prefix=(), environment=None):
        path = find_program(self.arguments.build, program)
        command = [*prefix, path, self.arguments.streams / self.name, self.arguments.seconds, *more]
        figures = json.loads(subprocess.check_output(list(map(str, command)), env=os.environ | (environment or {})))
        if self.name in EXACT:
            is_right = figures["peak_error"] == 0
        else:
            is_right = figures["psnr"] >= LEAST_PSNR if figures["bytes"] else figures["peak_error"] <= 1
        if figures["checked"] == 0 or not is_right:
            sys.exit(f"{self.name}: wrong or unchecked output from {program}: {figures}")
        return figures

    def measure_ours(self, program, *more):
        return self.measure(program, *more, prefix=("taskset", "-c", ",".join(map(str, choose_cores()))))

    def measure_peer(self, *more):
        runs = []
        for queues in ("8", "32"):
            runs.append(self.measure("bench-peer", *more, environment={"CUDA_DEVICE_MAX_CONNECTIONS": queues}))
            runs[-1]["setting"] += f", {queues} queues"
        best = max(runs, key=lambda run: run["fps"]) | {"latency_ms": min(run["latency_ms"] for run in runs)}
        self.print_row("nvJPEG2000", best, "")
        return best

    def print_row(self, codec, figures, note):
        size = f" {figures['bytes'] / 1e6:.3f} MB" if figures["bytes"] else ""
        quality = f", {figures['psnr']:.1f} dB" if size and self.name not in EXACT else ""
        print(
            f"| {self.name} | {codec} ({figures['setting']}){size}{quality} | {figures['fps']:,.0f} "
            f"| {figures['latency_ms']:.2f} | {figures['cores']:.1f} | {figures['device_mib']:,.0f} | {note} |",
            flush=True,
        )

    def report(self, element, ours, peer, direction):
        """Returns whether the target, if there is one, was met."""
        target = TARGETS.get(self.name, (0, 0))[direction]
        met = not peer or ours["fps"] >= target * peer["fps"]
        note = f"{ours['fps'] / peer['fps']:.2f}x the peer" if peer else "no peer"
        self.print_row(element, ours, note + ("" if met else f", MISSES {target}x"))
        return met

    def decode(self):
        peer = self.measure_peer() if self.has_peer else None
        ours = self.measure_ours("bench-decoder", 0)
        met = self.report("j2kcudadec", ours, peer, 0)
        if self.name in ALSO_REDUCED:
            reduced = self.measure_ours("bench-decoder", 1)
            self.print_row("reduce=1", reduced, f"{reduced['fps'] / ours['fps']:.1f}x full size")
        return met

    def match_by_quality(self, size):
        """Each step of quality is about 4 % of the size."""
        quality = 84
        for _ in range(4):
            figures = self.measure_ours("bench-encoder", f"quality={quality}")
            if abs(figures["bytes"] / size - 1) <= 0.05:
                break
            quality = min(100, quality + round(math.log(size / figures["bytes"]) / 0.04))
        return f"j2kcudaenc quality={quality}", figures

    def encode(self):
        is_ht = self.name.startswith("ht-")
        peer = self.measure_peer(PEER_STEP if is_ht else PEER_PSNR) if self.has_peer else None
        frames = list((self.arguments.streams / self.name).iterdir())
        size = peer["bytes"] if peer else sum(frame.stat().st_size for frame in frames) / len(frames)
        if self.name in EXACT:
            label, ours = "j2kcudaenc", self.measure_ours("bench-encoder")
        else:
            label, ours = "j2kcudaenc, capped", self.measure_ours("bench-encoder", f"max-frame-bytes={size:.0f}")
            if is_ht:
                self.print_row(label, ours, f"{ours['fps'] / peer['fps']:.2f}x the peer" if peer else "")
                label, ours = self.match_by_quality(size)
        if abs(ours["bytes"] / size - 1) > 0.05:
            sys.exit(f"{self.name}: {ours['bytes']:.0f} bytes do not match {size:.0f}")
        return self.report(label, ours, peer, 1)


def count_conformance(arguments):
    """Each of the peer's files gets a process of its own, so that a crash costs only that file."""
    data = Path(os.environ.get("J2KCUDA_TEST_DATA", ROOT.parent / "shared/data"))
    with (data / "conformance/manifest.tsv").open() as manifest:
        files = sorted({row["file"] for row in csv.DictReader(manifest, delimiter="\t")})
    ours = subprocess.run(
        [find_program(arguments.build, "core-tests"), "--gtest_filter=Conformance.*/cuda"],
        capture_output=True,
        text=True,
        check=False,
    )
    passed = ours.stdout.count("[       OK ]")
    print(f"j2kcuda: {passed} of {len(files)} conformance files")
    if peer := find_program(arguments.build, "bench-peer"):

        def grade(file):
            return subprocess.run(["timeout", "60", peer, "--grade", file], capture_output=True, text=True, check=False)

        with ThreadPoolExecutor(OUR_CORES) as pool:
            misses = {file: run for file, run in zip(files, pool.map(grade, files), strict=True) if run.returncode != 0}
        print(f"nvJPEG2000: {len(files) - len(misses)} of {len(files)} conformance files")
        for file, run in misses.items():
            print(f"  {file}: {run.stderr.strip()[:70] or f'exit status {run.returncode}'}")
    return passed == len(files)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "streams", type=Path, nargs="?", help="a folder that holds a folder of frames for each workload"
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--seconds", type=float, default=3, help="of steady state, for each figure")
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    parser.add_argument("--encode", action="store_true", help="encode the frames' pictures instead")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument(
        "--conformance", action="store_true", help="count the conformance files that each decoder passes"
    )
    arguments = parser.parse_args()
    if not arguments.streams and not arguments.conformance:
        parser.error("name the streams' folder, or --conformance")
    os.environ.setdefault("GST_PLUGIN_PATH", str(arguments.build / "gst"))
    results = [count_conformance(arguments)] if arguments.conformance else []
    if arguments.streams:
        subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True)
        print(
            "| Workload | Codec | Frames/s | Latency, ms | Host cores | Device MiB | |\n|---|---|--:|--:|--:|--:|---|"
        )
        workloads = arguments.only or sorted(path.name for path in arguments.streams.iterdir() if path.is_dir())
        results += [
            (Workload.encode if arguments.encode else Workload.decode)(Workload(arguments, name)) for name in workloads
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
