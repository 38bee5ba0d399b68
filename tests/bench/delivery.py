#!/usr/bin/env python3
"""Times writing, checking and migrating packages. Exits with 1 if a target is missed.

The packages are written beside the streams, so keep those in memory (tmpfs). Each figure is for a whole process, and
the one beside it leaves out the time that the same command takes on a package of one second.
"""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from programs import Programs, held_to_our_cores, make_parser, print_card

TARGET = 1000
SHARE_OF_FLOOR = 0.8
SHORT = 24


def seconds_for(command: str) -> float:
    began = time.monotonic()
    subprocess.run([*held_to_our_cores(), *shlex.split(command)], check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def hashing_rate(frames: list[Path]) -> float:
    """Frames a second for SHA-1 alone, from memory."""
    data = b"".join(frame.read_bytes() for frame in frames[:64])
    began = time.monotonic()
    for _ in range(5):
        hashlib.sha1(data)
    return 5 * len(frames[:64]) / (time.monotonic() - began)


def writing_rate(frames: list[Path], scratch: Path) -> float:
    """Frames a second for plain writes to one new file."""
    data = [frame.read_bytes() for frame in frames[:64]] * 10
    with tempfile.TemporaryFile(dir=scratch, buffering=0) as file:
        began = time.monotonic()
        file.writelines(data)
        return len(data) / (time.monotonic() - began)


class Bench:
    def __init__(self, scratch: Path, frames: int, backend: str) -> None:
        self.scratch, self.frames, self.backend = scratch, frames, backend
        self.has_met_all = True
        (scratch / "noise").write_bytes(os.urandom(2000 * 6 * 3))  # One frame of 5.1.

    def measure(self, name: str, command: str, floor: float) -> None:
        """The command has {frames} where the length goes."""
        start, whole = (seconds_for(command.format(frames=count)) for count in (SHORT, self.frames))
        rate = (self.frames - SHORT) / max(whole - start, 1e-3)
        is_met = rate >= min(TARGET, SHARE_OF_FLOOR * floor)
        self.has_met_all &= is_met
        print(f"| {name} | {self.frames / whole:,.0f} | {rate:,.0f}{'' if is_met else ', MISSED'} | {floor:,.0f} |")
        sys.stdout.flush()

    def run(self, standard: str, source: Path, reels: int) -> None:
        floor = hashing_rate(sorted(source.glob("*.j2c")))
        kind = f"{standard.upper()}, {reels} {'reels' if reels > 1 else 'reel'}"
        folder = self.scratch / "packages"
        package, report = f"{folder}/{{frames}}", folder / "report.json"
        self.measure(
            f"Write {kind}",
            f"gst-launch-1.0 multifilesrc location={source}/%03d.j2c loop=true num-buffers={{frames}} "
            "caps=image/x-jpc,framerate=24/1 ! queue max-size-bytes=0 max-size-buffers=16 ! p.video "
            f"multifilesrc location={self.scratch}/noise num-buffers={{frames}} ! "
            "rawaudioparse pcm-format=s24le sample-rate=48000 num-channels=6 ! p.audio_0 "
            f"j2kpackagesink name=p standard={standard} location={package} "
            f"reel-duration={-(-self.frames // (24 * reels)) if reels > 1 else 0}",
            floor,
        )
        options = f"--backend {self.backend}"
        self.measure(f"Check {kind}", f"j2kcuda check {package} {options} --json {report} --html {report}.html", floor)
        checked = sum(
            file["picture"]["frames"] for file in json.loads(report.read_text())["files"] if "picture" in file
        )
        if checked != self.frames:
            sys.exit(f"{checked} frames were checked")
        if standard == "imf":
            self.measure(f"Migrate {kind}", f"j2kcuda transcode {package} {package}-ht {options}", floor)
        shutil.rmtree(folder)


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--frames", type=int, default=5000)
    parser.add_argument("--reels", type=int, nargs="+", default=[10, 1])
    parser.add_argument("--standards", nargs="+", choices=("dcp", "imf"), default=["dcp", "imf"])
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    arguments = parser.parse_args()
    if not arguments.streams:
        parser.error("name the streams' folder")
    os.environ["PATH"] = Programs(arguments.build).path
    if arguments.backend == "cuda":
        print_card()
    plain = writing_rate(sorted((arguments.streams / "dci-2k").glob("*.j2c")), arguments.streams)
    print(f"Plain writes to one file take {plain:,.0f} frames a second.")
    print("| Work | Frames a second | Without the start | SHA-1 alone |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=arguments.streams) as scratch:
        sources = {"dcp": arguments.streams / "dci-2k", "imf": Path(scratch)}
        # The same pictures at the same rate, with steps that the HT profile can keep.
        seconds_for(
            f"gst-launch-1.0 multifilesrc location={sources['dcp']}/%03d.j2c caps=image/x-jpc,framerate=24/1 ! "
            f"j2kcudadec backend={arguments.backend} ! video/x-raw,format=GBR_12LE,colorimetry=1:1:5:1 ! "
            f"j2kcudaenc backend={arguments.backend} profile=imf bitrate=250000 psnr=64 ! "
            f"multifilesink location={scratch}/%03d.j2c"
        )
        bench = Bench(Path(scratch), arguments.frames, arguments.backend)
        for reels in arguments.reels:
            for standard in arguments.standards:
                bench.run(standard, sources[standard], reels)
    return 0 if bench.has_met_all else 1


if __name__ == "__main__":
    sys.exit(main())
