#!/usr/bin/env python3
"""Times j2kcudadec beside nvJPEG2000 and prints a Markdown table.

Exits with 1 if a checked output is wrong or a speed target is missed.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUR_CORES = 8
# How many times the peer's rate each workload must reach.
TARGETS = {
    "dci-2k": 3,
    "dci-4k": 3,
    "broadcast-hd": 3,
    "imf-uhd-lossless": 3,
    "ht-uhd": 2,
    "ht-uhd-lossless": 2,
    "ht-tiles": 2,
}
EXACT = {"imf-uhd-lossless", "ht-uhd-lossless", "ht-tiles"}
ALSO_REDUCED = {"dci-4k", "ht-uhd"}


def find_program(build, name):
    return shutil.which(name, path=f"{build}/tests/bench:{build}/tests:{os.environ['PATH']}")


def measure(command, workload, environment=None):
    output = subprocess.check_output([str(part) for part in command], env=os.environ | (environment or {}))
    figures = json.loads(output)
    if figures["checked"] == 0 or figures["peak_error"] > (0 if workload in EXACT else 1):
        sys.exit(f"{workload}: wrong or unchecked output from {command}: {figures}")
    return figures


def measure_element(arguments, workload, reduce):
    cores = ",".join(str(core) for core in sorted(os.sched_getaffinity(0))[:OUR_CORES])
    program = find_program(arguments.build, "bench-element")
    return measure(["taskset", "-c", cores, program, arguments.streams / workload, arguments.seconds, reduce], workload)


def measure_peer(arguments, workload):
    command = [find_program(arguments.build, "bench-peer"), arguments.streams / workload, arguments.seconds]
    runs = []
    for queues in ("8", "32"):
        runs.append(measure(command, workload, {"CUDA_DEVICE_MAX_CONNECTIONS": queues}))
        runs[-1]["setting"] += f", {queues} queues"
    return max(runs, key=lambda run: run["fps"]) | {"latency_ms": min(run["latency_ms"] for run in runs)}


def print_row(workload, decoder, figures, note):
    print(
        f"| {workload} | {decoder} ({figures['setting']}) | {figures['fps']:,.0f} | {figures['latency_ms']:.2f} "
        f"| {figures['cores']:.1f} | {figures['device_mib']:,.0f} | {note} |",
        flush=True,
    )


def run_workload(arguments, workload):
    """Returns whether the target, if there is one, was met."""
    ours = measure_element(arguments, workload, 0)
    met, note = True, "no peer"
    if find_program(arguments.build, "bench-peer") and not arguments.no_peer:
        peer = measure_peer(arguments, workload)
        print_row(workload, "nvJPEG2000", peer, "")
        ratio = ours["fps"] / peer["fps"]
        met = ratio >= TARGETS.get(workload, 0)
        note = f"{ratio:.1f}x the peer" + ("" if met else f", MISSES {TARGETS[workload]}x")
    print_row(workload, "j2kcudadec", ours, note)
    if workload in ALSO_REDUCED:
        reduced = measure_element(arguments, workload, 1)
        print_row(workload, "reduce=1", reduced, f"{reduced['fps'] / ours['fps']:.1f}x full size")
    return met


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
            "| Workload | Decoder | Frames/s | Latency, ms | Host cores | Device MiB | |\n|---|---|--:|--:|--:|--:|---|"
        )
        workloads = arguments.only or sorted(path.name for path in arguments.streams.iterdir() if path.is_dir())
        results += [run_workload(arguments, workload) for workload in workloads]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
