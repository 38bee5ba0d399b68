#!/usr/bin/env python3
"""Times j2kcudadec to the pictures that users ask for, beside its raw planes, and prints a Markdown table.

Exits with 1 if a checked output is wrong or a speed target is missed.
"""

import json
import sys
from pathlib import Path

from programs import CUDA_CAPS, Programs, make_parser, print_card

# The size that each is scaled to: a usual one, but no power of two below its own.
WORKLOADS = {
    "dci-2k": (1920, 1080),
    "dci-4k": (1920, 1080),
    "broadcast-hd": (1280, 720),
    "imf-uhd-lossless": (2560, 1440),
    "blocks-64": (1280, 720),
    "ht-uhd": (2560, 1440),
    "ht-uhd-lossless": (2560, 1440),
    "ht-tiles": (384, 384),
}
PLAIN_TARGET = 0.85
HEAVY_TARGET = 0.7
SCREENER = ",format=NV12,colorimetry=bt709"


def routes(workload):
    """Each has the decoder's properties, the fields of the caps, and its target."""
    width, height = WORKLOADS[workload]
    return {
        "Default": ("", "", PLAIN_TARGET),
        **{name: ("", f",format={name}", PLAIN_TARGET) for name in ("NV12", "P010_10LE", "RGBA", "BGRx")},
        "Tone-mapped": ("colorimetry=bt2100-pq", SCREENER, HEAVY_TARGET),
        "Scaled": ("", f"{SCREENER},width={width},height={height}", HEAVY_TARGET),
    }


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="of steady state, for each figure")
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD", default=list(WORKLOADS))
    parser.add_argument("--routes", nargs="+", metavar="ROUTE", default=list(routes("dci-2k")))
    parser.add_argument("--record", type=Path, metavar="FILE", help="also write the figures as JSON")
    arguments = parser.parse_args()
    if not arguments.streams:
        parser.error("name the streams' folder")
    programs, records, failed = Programs(arguments.build), {}, False
    print_card()
    print(f"| Workload | Raw planes | {' | '.join(arguments.routes)} |\n|---|{'--:|' * (len(arguments.routes) + 1)}")
    for workload in arguments.only:
        command = ("bench-decoder", arguments.streams / workload, arguments.seconds, 0, "pinned")
        row = records[workload] = {"Raw": programs.run(*command, held=True)}
        cells = [f"{row['Raw']['fps']:,.0f}"]
        for route in arguments.routes:
            properties, fields, target = routes(workload)[route]
            figures = row[route] = programs.run(*command, properties, CUDA_CAPS + fields, held=True)
            share = figures["fps"] / row["Raw"]["fps"]
            failed |= share < target
            cells.append(f"{figures['fps']:,.0f} ({share:.0%}{f', MISSES {target:.0%}' if share < target else ''})")
        wrong = {
            route: figures["peak_error"] if figures["checked"] else "unchecked"
            for route, figures in row.items()
            if figures["checked"] == 0 or figures["peak_error"] > 1
        }
        failed |= bool(wrong)
        print(f"| {workload} | {' | '.join(cells)} |" + (f" WRONG OR UNCHECKED: {wrong}" if wrong else ""), flush=True)
        if arguments.record:
            arguments.record.write_text(json.dumps(records))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
