#!/usr/bin/env python3
"""Times cudatensorconvert's and cudaimagestats's kernels beside a copy, PyTorch and NPP, and 8 sources in one batch.

Exits with 1 if an output is wrong or a speed target is missed.
"""

import statistics
import sys

import torch
from programs import DECODER, DEVICE_CAPS, ROOT, SINK, Programs, looped_files, make_parser, print_card
from torch.nn.functional import interpolate

sys.path.append(str(ROOT / "tests/python"))
from npp import Npp

COPY_TARGET = 0.7
SOURCES_TARGET = 0.85
SOURCES = ("dci-2k", "broadcast-hd") * 4
FRAMES_A_SOURCE = 2000
FRAMES, HEIGHT, WIDTH = 16, 2160, 3840


def microseconds_a_frame(work):
    """As a graph, so that the time is the device's alone, as ours is."""
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    times = []
    for _ in range(9):
        begin, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        begin.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(begin.elapsed_time(end))
    return 1000 * statistics.median(times) / FRAMES


def noise(*shape, most=255):
    return torch.randint(most + 1, (FRAMES, *shape), dtype=torch.uint8 if most == 255 else torch.int16, device="cuda")


def time_pytorch(source, antialias):
    """It resizes first, which leaves the least work for the colours."""

    def resize(planes):
        return interpolate(planes.float(), (224, 224), mode="bilinear", antialias=antialias)

    if source == "RGB":
        pixels = noise(HEIGHT, WIDTH, 3).permute(0, 3, 1, 2)
        return microseconds_a_frame(lambda: (resize(pixels) / 255).contiguous())
    luma, chroma = noise(1, HEIGHT, WIDTH, most=1023), noise(2, HEIGHT, WIDTH // 2, most=1023)

    def convert():
        y, (cb, cr) = (resize(luma) - 64) / 876, ((resize(chroma) - 512) / 896).split(1, dim=1)
        return torch.cat([y + 1.5748 * cr, y - 0.1873 * cb - 0.4681 * cr, y + 1.8556 * cb], dim=1).clamp_(0, 1)

    return microseconds_a_frame(convert)


def time_npp(source):
    npp, result = Npp(), torch.zeros(3, dtype=torch.float64, device="cuda")
    if source == "RGB":
        planes = list(noise(HEIGHT, WIDTH, 3))
    else:
        planes = [plane for width in (WIDTH, WIDTH // 2, WIDTH // 2) for plane in noise(HEIGHT, width, most=1023)]
    npp.queue("sum", planes[0], result)
    if result.sum().item() != planes[0].sum().item():
        sys.exit("NPP's sum is wrong")
    return microseconds_a_frame(lambda: [npp.queue(name, plane, result) for plane in planes for name in Npp.FUNCTIONS])


def time_kernels(programs):
    figures = programs.run("bench-image")
    copy = figures.pop("copy")
    print(f"| UHD frames | Microseconds a frame | Of a copy's {copy:,.0f} GB/s | Peer |\n|---|--:|--:|---|")
    results = []
    for name, ours in figures.items():
        source, share, peer = name.split()[0], "", ""
        if "224" in name:
            theirs = time_pytorch(source, "antialias" in name)
            peer = f"PyTorch {theirs:.1f}, {theirs / ours['us']:.1f}x"
        else:
            results.append(ours["rate"] >= COPY_TARGET * copy)
            share = f"{ours['rate'] / copy:.0%}" + ("" if results[-1] else f", MISSES {COPY_TARGET:.0%}")
        if name in ("RGB statistics", "I422_10 statistics"):
            theirs = time_npp(source)
            peer = f"NPP's five calls {theirs:.1f}, {theirs / ours['us']:.1f}x"
        print(f"| {name} | {ours['us']:.1f} | {share} | {peer} |", flush=True)
    torch.cuda.empty_cache()
    return all(results)


def time_sources(programs, streams):
    def rate(start, end_of):
        branches = [
            f"{looped_files(streams / name, FRAMES_A_SOURCE)} ! {DECODER} name=dec{i} ! {DEVICE_CAPS} ! {end_of(i)}"
            for i, name in enumerate(SOURCES)
        ]
        return programs.run("bench-pipeline", " ".join([start, *branches]), held=True)["fps"]

    alone = rate("", lambda _: SINK)
    converter = "cudatensorconvert name=batch backend=cuda width=640 height=640 maintain-aspect-ratio=true"
    batched = rate(f"{converter} batch-size={len(SOURCES)} ! {SINK}", lambda i: f"batch.sink_{i}")
    met = batched >= SOURCES_TARGET * alone
    miss = "" if met else f", MISSES {SOURCES_TARGET:.0%}"
    print(f"\nEight sources: {batched:,.0f} frames/s in batches, {alone:,.0f} alone: {batched / alone:.0%}{miss}")
    return met


def main():
    arguments = make_parser(__doc__).parse_args()
    programs = Programs(arguments.build)
    print_card()
    results = [time_kernels(programs), not arguments.streams or time_sources(programs, arguments.streams)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
