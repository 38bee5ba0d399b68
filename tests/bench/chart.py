#!/usr/bin/env python3
"""Draws the figures that run.py has recorded, and prints them as one Markdown table."""

import argparse
import json
from pathlib import Path

from matplotlib import pyplot

DIRECTIONS = {"j2kcudadec": "decode", "j2kcudaenc": "encode"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path, required=True)
    arguments = parser.parse_args()
    records = [row for path in arguments.records for row in json.loads(path.read_text())]
    # Capped HT has no share of the bus. It is a second row of its workload, and the docs give it apart.
    rows = [row for row in records if row["peer"] and row["bus_share"]]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "j2kcuda"})
    figure, axes = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
    print("| Workload | MB a frame | Frames a second | Ratio | Of the bus | Latency, ms | Host cores | Device MiB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for axis, (element, direction) in zip(axes, DIRECTIONS.items(), strict=True):
        own = [row for row in rows if row["element"].startswith(element)]
        ratios = [row["ours"]["fps"] / row["peer"]["fps"] for row in own]
        bars = axis.barh([row["workload"] for row in own], ratios)
        axis.bar_label(bars, [f" {row['ours']['fps']:,.0f}/s" for row in own])
        axis.axvline(1, color="black", linewidth=1)
        axis.invert_yaxis()
        axis.margins(x=0.2)
        axis.set(title=element, xlabel="times nvJPEG2000's rate")
        for row, ratio in zip(own, ratios, strict=True):
            rate, latency, cores, memory = (
                f"{row['ours'][name]:{style}} / {row['peer'][name]:{style}}"
                for name, style in (("fps", ",.0f"), ("latency_ms", ".2f"), ("cores", ".1f"), ("device_mib", ",.0f"))
            )
            print(
                f"| `{row['workload']}`, {direction} | {row['bytes'] / 1e6:.2f} | {rate} | {ratio:.1f} "
                f"| {100 * row['bus_share']:.0f} % | {latency} | {cores} | {memory} |"
            )
    figure.savefig(arguments.plot, metadata={"Date": None})


if __name__ == "__main__":
    main()
