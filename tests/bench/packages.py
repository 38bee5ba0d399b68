#!/usr/bin/env python3
"""Times j2kpackagesrc into the decoder beside the decoder from memory, and the opening of a package of many files.

STREAMS needs the workloads dci-2k and dci-2k-film. Exits with 1 if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import time

from programs import SINK, Programs, make_parser, print_card

TARGETS = {"clear": 0.85, "encrypted": 0.6}
RUNS = 3


def median_run(runs):
    if any(run["checked"] == 0 or run["peak_error"] > 1 for run in runs):
        sys.exit(f"wrong or unchecked output: {runs}")
    return sorted(runs, key=lambda run: run["fps"])[len(runs) // 2]


def time_films(programs, streams, packages):
    memory = median_run([programs.run("bench-decoder", streams / "dci-2k", 1, 0, held=True) for _ in range(RUNS)])
    print(
        "| Route | Frames/s | Share | With the start | Host cores | Half a reel across a change, ms | Within a reel |"
    )
    print(f"|---|{'--:|' * 6}\n| From memory | {memory['fps']:,.0f} | | | {memory['cores']:.1f} | | |")
    met = True
    for name, target in TARGETS.items():
        source = (
            f"j2kpackagesrc location={packages / name} key-file={packages / 'keys'} name=p "
            f"p.audio_0 ! queue ! {SINK} p.video ! queue"
        )
        run = median_run([programs.run("bench-film", streams / "dci-2k-film", source, held=True) for _ in range(RUNS)])
        share = run["fps"] / memory["fps"]
        met &= share >= target
        print(
            f"| Package, {name} | {run['fps']:,.0f} | {share:.1%} | {run['whole_fps']:,.0f} | {run['cores']:.1f} "
            f"| {run['across_reels_ms']:.1f} | {run['within_reels_ms']:.1f} |",
            flush=True,
        )
    return met


def launch(programs, package, sink):
    """The seconds that the whole process takes, and the most MiB that it holds."""
    began = time.monotonic()
    process = subprocess.Popen(
        [programs.find("gst-launch-1.0"), "-q", "j2kpackagesrc", f"location={package}", "!", *sink]
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{package} does not play")
    return time.monotonic() - began, usage.ru_maxrss / 1024


def time_opening(programs, packages):
    seconds = statistics.median(
        launch(programs, packages / "many", ["fakesink", "num-buffers=1"])[0] for _ in range(RUNS)
    )
    short, long = (launch(programs, packages / name, ["fakesink"])[1] for name in ("many", "long"))
    print(f"\n2,000 resources: {seconds:.2f} s to the first frame")
    print(f"{short:.0f} MiB of memory for 4,000 frames, and {long:.0f} for 200,000")
    return seconds < 1 and long < 1.1 * short


def main():
    parser = make_parser(__doc__)
    arguments = parser.parse_args()
    if not arguments.streams:
        parser.error("name the streams' folder")
    programs, packages = Programs(arguments.build), arguments.streams / "packages"
    if not packages.exists():
        subprocess.run([programs.find("bench-packages"), arguments.streams / "dci-2k-film", packages], check=True)
        os.sync()
    print_card()
    return 0 if all([time_films(programs, arguments.streams, packages), time_opening(programs, packages)]) else 1


if __name__ == "__main__":
    sys.exit(main())
