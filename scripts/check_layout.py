#!/usr/bin/env python3
"""Checks that includes point down the layers of docs/design.md, and that the tree keeps its shape."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

TOP_FOLDERS = {".ci", "docs", "gpu", "gst", "pipelines", "python", "scripts", "tests"}
MOST_FILES = 30
# A part may include itself and the parts of later rows. "gst/*" is each element's folder.
LAYERS = [
    ["gst"],
    ["gst/handoff"],
    ["gst/*"],
    ["gst/common", "gpu/cli", "gpu/arrays"],
    ["gpu/api"],
    ["gpu/jobs"],
    ["gpu/engine", "gpu/stages", "gpu/formats"],
    ["gpu/io"],
    ["gpu/tables"],
    ["gpu/runtime"],
    ["gpu/include"],
]
DEPTHS = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
# The elements' one list of what they register, and the kernels' emulation.
FOR_ALL = {"elements.h", "simt/emulation.h"}


def part_of(path: Path) -> str:
    return "/".join(path.parent.parts[:2])


def depth_of(part: str) -> int:
    return DEPTHS[part if part in DEPTHS else part.split("/")[0] + "/*"]


def wrong_includes(source: Path) -> Iterator[str]:
    own = part_of(source)
    for bracket, name in re.findall(r'^#include ([<"])([^>"]+)', source.read_text(), re.M):
        if bracket == "<":
            if own.startswith("gpu") and re.match(r"gst/|glib|gio/", name):
                yield f"{source}: gpu/ may not use <{name}>"
        elif name not in FOR_ALL:
            found = [part_of(path) for path in (Path("gpu", name), Path("gst", name)) if path.exists()]
            if not found:
                yield f"{source}: {name} is no path from gpu/ or gst/"
            elif found[0] != own and depth_of(found[0]) <= depth_of(own):
                yield f"{source}: {own} may not include {found[0]} ({name})"


def problems(files: list[Path]) -> Iterator[str]:
    for folder in sorted({path.parts[0] for path in files if len(path.parts) > 1} - TOP_FOLDERS):
        yield f"{folder}: no such top-level folder is allowed"
    product = [path for path in files if path.parts[0] in ("gpu", "gst")]
    for parent, count in Counter(path.parent for path in product).items():
        if count > MOST_FILES:
            yield f"{parent}: {count} files; split it by subject"
    for source in product:
        if source.suffix in (".h", ".cpp", ".cu", ".cuh"):
            yield from wrong_includes(source)


def main() -> int:
    listed = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], text=True)
    found = list(problems([Path(name) for name in listed.split("\0") if Path(name).is_file()]))
    print(*found, sep="\n", end="\n" if found else "")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
