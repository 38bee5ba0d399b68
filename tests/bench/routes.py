#!/usr/bin/env python3
"""Times the decoder as gst-launch users run it: from files and MXF, to system memory, at ten times the work, and live.

Exits with 1 if the live target is missed.
"""

import subprocess
import sys
import tempfile

from programs import DECODER, DEVICE_CAPS, SINK, Programs, looped_files, make_parser, print_card

# Frames for a run of a second or two.
WORKLOADS = {"dci-2k": 5000, "ht-uhd": 2500}
HOST_CAPS = 'capsfilter caps="video/x-raw; video/x-raw,j2k-components={rgb,xyz,gray}"'
CHANNELS = 64
MOST_LIVE_MIB = 12 << 10


def report(programs, label, source, caps=DEVICE_CAPS):
    run = programs.run("bench-pipeline", f"{source} ! {DECODER} name=dec0 ! {caps} ! {SINK}", held=True)
    print(
        f"| {label} | {run['frames']:,} | {run['fps']:,.0f} | {run['context_ms']:.0f} + {run['first_ms']:.0f} "
        f"| {run['cores']:.1f} | {run['host_mib']:,} | {run['device_mib']:,.0f} |",
        flush=True,
    )


def time_routes(programs, streams):
    print("| Route | Frames | Frames/s | CUDA's start + first frame, ms | Host cores | Host MiB | Device MiB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, frames in WORKLOADS.items():
        files = looped_files(streams / name, frames)
        report(programs, f"{name}, multifilesrc", files)
        report(programs, f"{name}, multifilesrc, to system memory", files, HOST_CAPS)
        with tempfile.NamedTemporaryFile(suffix=".mxf") as track:
            wrap = (
                f"{looped_files(streams / name, frames // 3)} ! j2kframeparse ! mxfmux ! filesink location={track.name}"
            )
            subprocess.run([programs.find("gst-launch-1.0"), "-q", *wrap.split()], check=True)
            report(programs, f"{name}, MXF", f"filesrc location={track.name} ! j2kmxfdemux")
    for name, frames in (("broadcast-hd", 2000), ("broadcast-hd", 20000), ("broadcast-x10", 2000)):
        report(programs, f"{name}, multifilesrc", looped_files(streams / name, frames))


def time_live(programs, streams, seconds):
    run = programs.run("bench-live", streams / "broadcast-hd", seconds, CHANNELS, held=True, timeout=seconds + 60)
    if run["checked"] == 0 or run["peak_error"] > 1:
        sys.exit(f"wrong or unchecked live output: {run}")
    met = run["late"] == 0 and run["device_mib"] < MOST_LIVE_MIB
    print(
        f"\n{CHANNELS} live channels: {run['late']} of {run['frames']:,} frames late; "
        f"median {run['median_ms']:.1f} ms, 99th percentile {run['p99_ms']:.1f}, worst {run['worst_ms']:.1f}; "
        f"{run['device_mib']:,.0f} MiB; {run['cores']:.1f} cores" + ("" if met else "; MISSES its target")
    )
    return met


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--only", choices=("routes", "live"))
    parser.add_argument("--seconds", type=int, default=30, help="of the live run")
    arguments = parser.parse_args()
    if not arguments.streams:
        parser.error("name the streams' folder")
    programs = Programs(arguments.build)
    print_card()
    if arguments.only != "live":
        time_routes(programs, arguments.streams)
    return 0 if arguments.only == "routes" or time_live(programs, arguments.streams, arguments.seconds) else 1


if __name__ == "__main__":
    sys.exit(main())
