#!/usr/bin/env python3
"""Decodes into DeepStream's NVMM surfaces, beside CUDAMemory. Needs nvvideoconvert.

Exits with 1 if nvvideoconvert finds other pixels than the decoder gives in system memory, if a picture crosses the
bus in the decoder, or if the speed target is missed.
"""

import os
import sys
import time

from programs import CUDA_CAPS, ROOT, SINK, looped_files, make_parser, print_card

sys.path.append(str(ROOT / "tests/python"))
from gst_calls import buffers, bytes_of, counters, counters_of, element, playing

TARGET = 0.9
WORKLOADS = ("dci-2k", "ht-uhd")
DECODER = "j2kcudadec name=dec0 backend=cuda max-errors=0"
NVMM_CAPS = "video/x-raw(memory:NVMM)"
CHECKED_FRAMES = 6


def check_pixels(folder, format):
    """Yields what is wrong."""
    decoder, plain = f"{looped_files(folder, CHECKED_FRAMES)} ! {DECODER}", f"video/x-raw,format={format}"
    through_nvmm = f"{decoder} ! {NVMM_CAPS},format={format} ! nvvideoconvert ! {plain}"
    theirs, ours = (
        [bytes_of(buffer) for buffer, _ in buffers(each)] for each in (through_nvmm, f"{decoder} ! {plain}")
    )
    downloaded = counters(f"{through_nvmm} ! {SINK}", "dec0")["bytes-from-device"] / CHECKED_FRAMES
    is_right = len(ours) == CHECKED_FRAMES and theirs == ours
    print(
        f"{folder.name} {format}: pixels {'right' if is_right else 'WRONG'}; the decoder downloads "
        f"{downloaded:,.0f} bytes for a frame of {len(ours[0]):,}"
    )
    if not is_right:
        yield f"{folder.name} {format}: wrong pixels"
    if downloaded > len(ours[0]) / 100:
        yield f"{folder.name} {format}: pictures cross the bus"


def steady_rate(pipeline, seconds):
    """The pools have grown by the time it is taken."""
    with playing(pipeline) as running:
        decoder = element(running, "dec0")
        give_up = time.monotonic() + 30
        while counters_of(decoder)["frames"] == 0:
            if time.monotonic() > give_up:
                sys.exit(f"No frame comes out of: {pipeline}")
            time.sleep(0.01)
        time.sleep(seconds / 2)
        begin, first = time.perf_counter(), counters_of(decoder)["frames"]
        time.sleep(seconds)
        return (counters_of(decoder)["frames"] - first) / (time.perf_counter() - begin)


def compare_rates(folder, arguments):
    """Yields what is missed. The download that ends the last route is nvvideoconvert's, and has no target."""
    nvmm = f"{NVMM_CAPS},format={arguments.format} ! nvvideoconvert"
    routes = {
        "CUDAMemory": (f"{CUDA_CAPS},format={arguments.format}", arguments.runs),
        "NVMM": (f"{nvmm} ! {NVMM_CAPS},format={arguments.format}", arguments.runs),
        "NVMM, downloaded": (f"{nvmm} ! video/x-raw,format={arguments.format}", 1),
    }
    rates = {}
    for name, (route, runs) in routes.items():
        pipeline = f"{looped_files(folder, -1)} ! {DECODER} ! {route} ! {SINK}"
        rates[name] = max(steady_rate(pipeline, arguments.seconds) for _ in range(runs))
        share = rates[name] / rates["CUDAMemory"]
        print(f"{folder.name} {arguments.format} to {name}: {rates[name]:,.0f} frames a second ({share:.0%})")
    if rates["NVMM"] < TARGET * rates["CUDAMemory"]:
        yield f"{folder.name}: NVMM is under {TARGET:.0%} of CUDAMemory's rate"


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--format", choices=["NV12", "I420", "RGBA"], default="NV12", help="the one that is timed")
    parser.add_argument("--seconds", type=float, default=2, help="of each run")
    parser.add_argument("--runs", type=int, default=3, help="the best of so many counts")
    arguments = parser.parse_args()
    if arguments.streams is None:
        parser.error("name the folder of streams")
    # The variable may be set already, for nvvideoconvert.
    os.environ["GST_PLUGIN_PATH"] = ":".join(
        filter(None, [os.environ.get("GST_PLUGIN_PATH"), f"{arguments.build}/gst"])
    )
    print_card()
    faults = []
    for folder in (arguments.streams / name for name in WORKLOADS):
        faults += compare_rates(folder, arguments)
    for folder in (arguments.streams / name for name in WORKLOADS):
        for format in ("NV12", "I420", "RGBA"):
            faults += check_pixels(folder, format)
    print(*faults or ["All targets are met."], sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
