"""Finds and runs the benchmark's programs."""

import argparse
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUR_CORES = 8
PEER_QUEUES = ("8", "32")  # The peer gets the better value of CUDA_DEVICE_MAX_CONNECTIONS.
DECODER = "j2kcudadec backend=cuda xyz-output=raw max-errors=0"
SINK = "fakesink sync=false async=false enable-last-sample=false"
CUDA_CAPS = "video/x-raw(memory:CUDAMemory)"
DEVICE_CAPS = (
    'capsfilter caps="video/x-raw(memory:CUDAMemory); video/x-raw(memory:CUDAMemory),j2k-components={rgb,xyz,gray}"'
)


def make_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("streams", type=Path, nargs="?", help="the folder that bench-streams has filled")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    return parser


def choose_cores():
    """Logical processors, on as many different cores as there are."""

    def rank_among_siblings(cpu):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return siblings.exists() and re.split("[,-]", siblings.read_text().strip())[0] != str(cpu)

    return sorted(os.sched_getaffinity(0), key=lambda cpu: (rank_among_siblings(cpu), cpu))[:OUR_CORES]


def held_to_our_cores() -> list[str]:
    """What goes in front of a command."""
    return ["taskset", "-c", ",".join(map(str, choose_cores()))]


class Programs:
    def __init__(self, build):
        self.path = f"{build}/tests/bench:{build}/tests:{build}/gpu:{os.environ['PATH']}"
        os.environ.setdefault("GST_PLUGIN_PATH", str(build / "gst"))
        os.environ.setdefault("OPJ_NUM_THREADS", "ALL_CPUS")

    def find(self, name):
        return shutil.which(name, path=self.path)

    def run(self, name, *arguments, held=False, environment=None, timeout=120):
        """Returns the program's figures. One that is held has only our share of the cores."""
        prefix = held_to_our_cores() if held else []
        command = [*prefix, self.find(name), *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=os.environ | (environment or {}), timeout=timeout))


def looped_files(folder, frames):
    return f'multifilesrc location="{folder}/%03d.j2c" loop=true num-buffers={frames} caps=image/x-jpc,framerate=24/1'


def frames_to_fill(workload: Path, gigabytes: float) -> list[Path]:
    """The workload's files over and over, until they are about that large together."""
    frames = sorted(workload.glob("[!.]*"))
    return frames * max(round(gigabytes * 1e9 / sum(frame.stat().st_size for frame in frames)), 1)


def print_card():
    subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True)
