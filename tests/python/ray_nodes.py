"""Ray nodes on loopback that call nobody."""

import contextlib
import os
import socket
import subprocess
import sys
import time

import psutil

from j2kcuda.farm._cluster import OBJECT_STORE_BYTES, private_environment

NODE_OPTIONS = [
    "--block",
    "--node-ip-address=127.0.0.1",
    "--num-cpus=0",
    '--resources={"TPU": 0}',
    f"--object-store-memory={OBJECT_STORE_BYTES}",
    "--min-worker-port=0",
    "--max-worker-port=0",
    "--dashboard-agent-listen-port=0",
    "--disable-usage-stats",
]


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
    def __init__(self, folder, variables):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._folder = folder
        self.address = f"127.0.0.1:{self._port}"
        self.environment = os.environ | private_environment(folder) | variables
        self.nodes = []

    def add_node(self, gpus):
        """Its GPUs are only Ray's accounting. NODE in its environment is its number."""
        head = ["--head", f"--port={self._port}", "--include-dashboard=false", f"--temp-dir={self._folder}"]
        role = [f"--address={self.address}"] if self.nodes else head
        log = self._folder / f"node-{len(self.nodes)}.log"
        with log.open("w") as output:
            node = psutil.Popen(
                [sys.executable, "-um", "ray.scripts.scripts", "start", *NODE_OPTIONS, *role, f"--num-gpus={gpus}"],
                env=self.environment | {"NODE": str(len(self.nodes))},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        self.nodes.append(node)
        wait_for(lambda: node.poll() is not None or "runtime started" in log.read_text(), "a node to start")
        assert node.poll() is None, log.read_text()

    def close(self):
        for node in self.nodes:
            kill_family(node)
            node.wait()
