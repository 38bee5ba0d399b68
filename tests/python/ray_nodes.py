"""Ray nodes on loopback that call nobody."""

import contextlib
import json
import os
import subprocess
import sys
import time

import psutil

from j2kcuda.farm._cluster import OBJECT_STORE_BYTES, private_environment


def wait_for(find, what):
    deadline = time.monotonic() + 180
    while not (found := find()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def family(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def kill_family(process):
    for member in family(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            member.kill()


def local_addresses(process):
    """Of every socket that it and its descendants hold."""
    found = set()
    for member in family(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            found |= {each.laddr.ip.removeprefix("::ffff:") for each in member.net_connections()}
    return found


class Cluster:
    """Two nodes, with one GPU and two in Ray's accounts. NODE in a node's environment is its number.

    A process of its own holds them, since Ray reads its environment when it is imported.
    """

    def __init__(self, folder, variables):
        self.environment = os.environ | private_environment(folder) | {"RAY_TMPDIR": str(folder)} | variables
        self.holder = psutil.Popen(
            [sys.executable, __file__], env=self.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.address, raylets = json.loads(self.holder.stdout.readline())
        self.nodes = list(map(psutil.Process, raylets))

    def close(self):
        kill_family(self.holder)
        self.holder.communicate()


def hold_nodes():
    from ray import cluster_utils

    cluster = cluster_utils.Cluster()
    raylets = []
    for number in range(2):
        os.environ["NODE"] = str(number)
        node = cluster.add_node(
            num_cpus=0,
            num_gpus=number + 1,
            resources={"TPU": 0},
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            no_monitor=True,
        )
        raylets.append(node.all_processes["raylet"][0].process.pid)
    print(json.dumps([cluster.address, raylets]), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    hold_nodes()
