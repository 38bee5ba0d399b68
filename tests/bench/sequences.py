#!/usr/bin/env python3
"""Times j2ksequencesrc into the decoder, beside the decoder from memory and beside plain parallel reads.

The files are copies of a workload's frames, which take more room than the CPU's caches have. They are read from the
page cache, and then from a cold disk. Exits with 1 if a target is missed.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from programs import Programs, frames_to_fill, make_parser, print_card

TARGETS = {"dci-2k": 0.9, "imf-uhd-lossless": 0.9, "ht-uhd": 0.6, "ht-tiles": 0.6}


@contextmanager
def copies(workload: Path, parent: Path, gigabytes: float) -> Iterator[tuple[str, int, int]]:
    """The folder, its number of files and their bytes."""
    frames = frames_to_fill(workload, gigabytes)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(shutil.copyfile, frames, (f"{folder}/{index:06}.j2c" for index in range(len(frames)))))
        yield folder, len(frames), sum(frame.stat().st_size for frame in frames)


def decode(programs: Programs, name: str, *arguments: object) -> dict[str, Any]:
    run: dict[str, Any] = programs.run(name, *arguments, held=True)
    if run["checked"] == 0 or run["peak_error"] > 1:
        sys.exit(f"wrong or unchecked output: {run}")
    return run


def time_cached(programs: Programs, workload: Path, gigabytes: float, seconds: float) -> bool:
    memory = decode(programs, "bench-decoder", workload, seconds, 0)
    with copies(workload, workload.parent, gigabytes) as (folder, count, size):
        floor = programs.run("bench-sequence", folder, seconds / 2, "read", held=True)
        files = decode(programs, "bench-sequence", folder, seconds, "decode")
    share, target = files["fps"] / memory["fps"], TARGETS[workload.name]
    print(
        f"| `{workload.name}` | {size / 1e9:.1f} | {memory['fps']:,.0f} | {files['fps']:,.0f} | {share:.0%} "
        f"| {target:.0%}{'' if share >= target else ', MISSED'} | {memory['cores']:.1f} / {files['cores']:.1f} "
        f"| {floor['fps']:,.0f} | {floor['fps'] * size / count / 1e9:.1f} |",
        flush=True,
    )
    return bool(share >= target)


def time_cold(programs: Programs, workload: Path, disk: Path, gigabytes: float) -> None:
    with copies(workload, disk, gigabytes) as (folder, count, size):
        floor = programs.run("bench-sequence", folder, 0, "read", held=True)
        files = decode(programs, "bench-sequence", folder, 0, "decode")
    from_disk = min(float(run["setting"]) for run in (floor, files)) / size
    remark = "" if from_disk > 0.9 else ", NOT COLD"
    print(
        f"| `{workload.name}` | {size / 1e9:.1f} | {files['fps']:,.0f} | {floor['fps']:,.0f} "
        f"| {floor['fps'] * size / count / 1e9:.2f} | {min(from_disk, 1):.0%}{remark} |",
        flush=True,
    )


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--workloads", nargs="*", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--cold", nargs="*", choices=TARGETS, default=list(TARGETS), help="the workloads for the disk")
    parser.add_argument("--disk", type=Path, default=Path("/var/tmp"), help="a folder that is not in memory")
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--seconds", type=float, default=2)
    arguments = parser.parse_args()
    if not arguments.streams:
        parser.error("name the streams' folder")
    programs = Programs(arguments.build)
    print_card()
    print("| Workload | GB | From memory | From files | Share | Target | Host cores | Plain reads | Their GB/s |")
    print(f"|---|{'--:|' * 8}")
    met = [
        time_cached(programs, arguments.streams / name, arguments.gigabytes, arguments.seconds)
        for name in arguments.workloads
    ]
    print(f"\n| Workload | GB | From a cold disk | Plain reads | Their GB/s | Read from the disk |\n|---|{'--:|' * 5}")
    for name in arguments.cold:
        time_cold(programs, arguments.streams / name, arguments.disk, arguments.gigabytes)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
