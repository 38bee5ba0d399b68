#!/usr/bin/env python3
"""Measures what is hard on the codec: caps on unusual pictures, device memory, and many live channels.

Exits with 1 if a checked output is wrong or a target is missed.
"""

import itertools
import sys

from programs import PEER_QUEUES, SINK, Programs, make_parser, print_card

# Each workload's pictures are encoded under this cap. Those of dci-4k have been compressed before, to that size.
CAPS = {"dci-4k": 1_250_000, "dci-2k": 1_250_000, "animation-2k": 600_000, "titles-2k": 250_000}
MOST_REPEATS = 1  # In per cent.
LEAST_PSNR = 30
SECOND_GENERATION_TARGET = 10
PEER_PSNR = 53  # The peer has no byte cap. This gives about that of dci-4k.
MOST_MIB = 12 << 10
SHARE_OF_RATE = 0.9
CHANNELS = 192
PARTS = ["caps", "again", "memory", "live"]


def time_caps(programs, streams):
    print("| Workload | Cap | Frames/s | Repeats | PSNR |\n|---|--:|--:|--:|--:|")
    for (workload, cap), coder in itertools.product(CAPS.items(), ("classic", "ht")):
        name, settings = f"{workload}, {coder}", f"max-frame-bytes={cap} coder={coder}"
        ours = programs.run("bench-encoder", streams / workload, 1, settings, held=True)
        repeats = float(ours["setting"].split()[0])
        print(f"| {name} | {cap:,} | {ours['fps']:,.0f} | {repeats:.2f} % | {ours['psnr']:.1f} |", flush=True)
        yield (
            repeats < MOST_REPEATS and ours["checked"] > 0 and ours["psnr"] >= LEAST_PSNR and ours["most_bytes"] <= cap
        )


def time_second_generation(programs, streams):
    if not programs.find("bench-peer"):
        print("\nSkipped, for lack of the peer: dci-4k encoded again")
        return
    folder = streams / "dci-4k"
    runs = [
        programs.run("bench-peer", folder, 0.6, PEER_PSNR, environment={"CUDA_DEVICE_MAX_CONNECTIONS": queues})
        for queues in PEER_QUEUES
    ]
    peer = max(runs, key=lambda run: run["fps"])
    ours = programs.run("bench-encoder", folder, 1, f"max-frame-bytes={CAPS['dci-4k']}", held=True)
    print("\n| dci-4k encoded again | MB | Frames/s | PSNR |\n|---|--:|--:|--:|")
    for name, run in (("j2kcudaenc", ours), ("nvJPEG2000", peer)):
        print(f"| {name} | {run['bytes'] / 1e6:.2f} | {run['fps']:,.0f} | {run['psnr']:.1f} |", flush=True)
    yield ours["fps"] >= SECOND_GENERATION_TARGET * peer["fps"] and ours["checked"] > 0 and ours["psnr"] >= LEAST_PSNR


def measure_memory(programs, streams):
    print("\n| 4K j2kcudadec ! j2kcudaenc | Frames/s | Device MiB |\n|---|--:|--:|")
    runs = []
    for label, setting in (("Default", ""), ("With no limit", f"max-device-memory={1 << 40}")):
        source = f'j2ksequencesrc location="{streams / "dci-4k"}" loop=true ! identity eos-after=2000'
        runs.append(
            programs.run(
                "bench-pipeline",
                f"{source} ! j2kcudadec name=dec0 {setting} ! j2kcudaenc {setting} ! {SINK}",
                held=True,
            )
        )
        print(f"| {label} | {runs[-1]['fps']:,.0f} | {runs[-1]['device_mib']:,.0f} |", flush=True)
    yield runs[0]["device_mib"] <= MOST_MIB and runs[0]["fps"] >= SHARE_OF_RATE * runs[1]["fps"]


def hold_channels(programs, streams, channels, seconds):
    figures = programs.run("bench-live", streams / "broadcast-hd", seconds, channels)
    print(f"\n{channels} live channels for {seconds} s: {figures}")
    yield figures["late"] == 0 and figures["checked"] > 0 and figures["peak_error"] <= 1


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--channels", type=int, default=CHANNELS)
    parser.add_argument("--live-seconds", type=int, default=30)
    arguments = parser.parse_args()
    if not arguments.streams:
        parser.error("name the streams' folder")
    common = Programs(arguments.build), arguments.streams
    print_card()
    parts = {
        "caps": time_caps(*common),
        "again": time_second_generation(*common),
        "memory": measure_memory(*common),
        "live": hold_channels(*common, arguments.channels, arguments.live_seconds),
    }
    results = [met for name in arguments.only for met in parts[name]]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
