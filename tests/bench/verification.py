#!/usr/bin/env python3
"""Times `j2kcuda transcode` on a folder, with --verify and without. Exits with 1 if the target is missed.

The results are written beside the streams, so keep those in memory (tmpfs), or the disk will hide the difference.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from programs import Programs, frames_to_fill, held_to_our_cores, make_parser, print_card

TARGET = 0.5
# The coder that each is transcoded to.
WORKLOADS = {"dci-2k": "ht", "imf-uhd-lossless": "ht", "ht-uhd": "classic"}


def seconds_for(command: list[str], source: Path, count: int) -> float:
    with tempfile.TemporaryDirectory(dir=source.parent) as results:
        began = time.monotonic()
        account = subprocess.check_output([*command, source, results], text=True)
        seconds = time.monotonic() - began
    if not account.startswith(f"{count} written") or ("--verify" in command) != ("the same samples" in account):
        sys.exit(f"wrong or unverified output: {account}")
    return seconds


def time_workload(command: list[str], workload: Path, gigabytes: float) -> bool:
    frames = frames_to_fill(workload, gigabytes)
    with tempfile.TemporaryDirectory(dir=workload.parent) as scratch:
        sources = Path(scratch, "sources")
        sources.mkdir()
        for index, frame in enumerate(frames):
            (sources / f"{index:06}.j2c").hardlink_to(frame)
        start = seconds_for(command, sources / "000000.j2c", 1)
        plain, verified = (seconds_for([*command, *option], sources, len(frames)) for option in ([], ["--verify"]))
    share = (plain - start) / (verified - start)
    print(
        f"| `{workload.name}` | {len(frames):,} | {len(frames) / (plain - start):,.0f} "
        f"| {len(frames) / (verified - start):,.0f} | {share:.0%}{'' if share >= TARGET else ', MISSED'} "
        f"| {start:.2f} | {plain / verified:.0%} |",
        flush=True,
    )
    return share >= TARGET


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--gigabytes", type=float, default=8)
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    arguments = parser.parse_args()
    if not arguments.streams:
        parser.error("name the streams' folder")
    program = Programs(arguments.build).find("j2kcuda")
    command = [*held_to_our_cores(), program, "transcode", "--backend", arguments.backend]
    if arguments.backend == "cuda":
        print_card()
    print("| Workload | Files | Files a second | With --verify | Share | One file alone, s | Share with that start |")
    print(f"|---|{'--:|' * 6}")
    met = [
        time_workload([*command, "--coder", WORKLOADS[name]], arguments.streams / name, arguments.gigabytes)
        for name in arguments.workloads
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
