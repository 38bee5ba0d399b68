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
from gst_calls import buffers, bytes_of, counters, counters_of, element, playing, wait_for_end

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


def wait_for_first_frame(running):
    """Returns the time."""
    give_up = time.monotonic() + 30
    while counters_of(element(running, "dec0"))["frames"] == 0:
        if time.monotonic() > give_up:
            sys.exit("No frame comes out of the decoder.")
        time.sleep(0.002)
    return time.perf_counter()


def steady_rate(pipeline, seconds):
    """The pools have grown by the time it is taken."""
    with playing(pipeline) as running:
        decoder = element(running, "dec0")
        wait_for_first_frame(running)
        time.sleep(seconds / 2)
        begin, first = time.perf_counter(), counters_of(decoder)["frames"]
        time.sleep(seconds)
        return (counters_of(decoder)["frames"] - first) / (time.perf_counter() - begin)


def download_rate(folder, format, frames=1500):
    """Of nvvideoconvert alone, on one decoded frame over and over."""
    still = f"{looped_files(folder, 1)} ! {DECODER} ! {NVMM_CAPS},format={format} ! imagefreeze num-buffers={frames}"
    with playing(f"{still} ! nvvideoconvert ! video/x-raw,format={format} ! {SINK}") as running:
        begin = wait_for_first_frame(running)
        wait_for_end(running)
        return frames / (time.perf_counter() - begin)


def compare_rates(folder, arguments):
    """Yields what is missed."""
    nvmm = f"{NVMM_CAPS},format={arguments.format} ! nvvideoconvert"
    routes = {
        "CUDAMemory": f"{CUDA_CAPS},format={arguments.format}",
        "NVMM": f"{nvmm} ! {NVMM_CAPS},format={arguments.format}",
        "NVMM, downloaded": f"{nvmm} ! video/x-raw,format={arguments.format}",
    }
    rates = {}
    for name, route in routes.items():
        pipeline = f"{looped_files(folder, -1)} ! {DECODER} ! {route} ! {SINK}"
        rates[name] = max(steady_rate(pipeline, arguments.seconds) for _ in range(arguments.runs))
        share = rates[name] / rates["CUDAMemory"]
        print(f"{folder.name} {arguments.format} to {name}: {rates[name]:,.0f} frames a second ({share:.0%})")
        if share < TARGET:
            yield f"{folder.name} to {name}: under {TARGET:.0%} of CUDAMemory's rate"
    print(f"{folder.name}: nvvideoconvert alone downloads {download_rate(folder, arguments.format):,.0f} a second")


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
