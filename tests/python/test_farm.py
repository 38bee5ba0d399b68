"""python -m j2kcuda.farm with the CPU backend. A named pipe among the inputs holds a worker at a known place."""

import contextlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

pytest.importorskip("ray")

import psutil  # noqa: E402
from ray_nodes import Cluster, family, kill_family, local_addresses, wait_for  # noqa: E402

COUNT = 24
# Notes where it was started, and turns the CUDA backend into the CPU one.
STAND_IN = """#!/bin/bash
echo "node $NODE gpu $CUDA_VISIBLE_DEVICES" >>"$2/../starts"
exec "{command}" "${{@/#cuda/cpu}}"
"""


def contents(folder):
    """All but the records, which name their sources' paths."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".j2kcuda")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """`in` has JP2 files, and `out` what the command makes of them."""
    folder = tmp_path_factory.mktemp("originals")
    for index in range(COUNT):
        path = folder / "raw" / f"reel {index % 2}" / f"é{index:02}.pgm"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"P5 64 48 255\n" + random.Random(index).randbytes(64 * 48))
    for verb, source, result in (("encode", "raw", "in"), ("transcode", "in", "out")):
        subprocess.run(["j2kcuda", verb, source, result, "--backend=cpu"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def cluster():
    # Pytest's folders have names too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        stand_in = Path(folder, "j2kcuda")
        stand_in.write_text(STAND_IN.format(command=shutil.which("j2kcuda")))
        stand_in.chmod(0o755)
        with contextlib.closing(Cluster(Path(folder), {"PATH": f"{folder}:{os.environ['PATH']}"})) as nodes:
            yield nodes


class Trap:
    """A pipe in a source's place."""

    def __init__(self, path):
        self.path = path
        self._source = path.rename(path.with_suffix(".kept"))
        os.mkfifo(path)
        self._pipe = path.open("r+b", buffering=0)

    def remove(self):
        """Whoever has opened the pipe waits until `close`."""
        self._pipe.write(self._source.replace(self.path).read_bytes())

    def close(self):
        self._pipe.close()


class Job:
    def __init__(self, folder, originals, stack):
        self.folder = folder
        self.sources = sorted(shutil.copytree(originals / "in", folder / "in").rglob("*.jp2"))
        self.expected = contents(originals / "out")
        self._stack = stack

    def start(self, cluster, *options):
        (self.folder / "list").write_text("".join(f"{path}\n" for path in self.sources))
        self.process = psutil.Popen(
            [sys.executable, "-m", "j2kcuda.farm", "list", "in", "out", "--batch-size=4", *options],
            cwd=self.folder,
            env=cluster.environment | {"RAY_ADDRESS": cluster.address} if cluster else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._stack.callback(kill_family, self.process)

    def finish(self, status):
        self.summary, self.remarks = self.process.communicate(timeout=180)
        assert self.process.returncode == status, self.summary + self.remarks

    def set_trap(self, index):
        return self._stack.enter_context(contextlib.closing(Trap(self.sources[index])))

    def wait_for_reader(self, node, *traps):
        def find():
            assert self.process.poll() is None, self.process.communicate()
            for process in family(node):
                with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError):
                    files = {link.readlink() for link in Path(f"/proc/{process.pid}/fd").iterdir()}
                    if any(trap.path in files for trap in traps):
                        return process
            return None

        return wait_for(find, "a worker to open the pipe")

    def starts(self):
        path = self.folder / "starts"
        return sorted(path.read_text().splitlines()) if path.exists() else []

    def results(self):
        return contents(self.folder / "out")


@pytest.fixture
def job(tmp_path, originals):
    with contextlib.ExitStack() as stack:
        yield Job(tmp_path, originals, stack)


def test_a_local_cluster_resumes_and_lists_what_failed(job, originals):
    shutil.copytree(originals / "out/reel 1", job.folder / "out/reel 1", copy_function=shutil.copy)
    broken, missing = job.folder / "in/bro\x1bken.jp2", job.folder / "in/missing.jp2"
    broken.write_bytes(job.sources[0].read_bytes()[:60])
    job.sources += [broken, missing]
    job.start(None, "--backend=cpu", "--progress", "--", "--verify")
    wait_for(lambda: job.process.poll() is not None or (job.folder / "out/reel 0").exists(), "a result")
    addresses = local_addresses(job.process)
    job.finish(1)
    assert addresses == {"127.0.0.1"}
    assert job.summary.startswith("12 written, 12 skipped as done, 2 failed;")
    failures = job.remarks.partition("failed:\n")[2].splitlines()
    assert [line.partition(": ")[0] for line in failures] == ["  in/bro\\x1bken.jp2", "  in/missing.jp2"]
    assert "26/26" in job.remarks
    assert job.results() == job.expected


def test_each_gpu_has_one_worker_and_a_killed_one_loses_nothing(job, cluster):
    trap = job.set_trap(10)
    job.start(cluster)
    worker = job.wait_for_reader(cluster.holder, trap)
    wait_for(lambda: len(job.starts()) >= 3, "all workers")
    assert job.starts() == ["node 0 gpu 0", "node 1 gpu 0", "node 1 gpu 1"]
    assert local_addresses(cluster.holder) == {"127.0.0.1"}
    trap.remove()
    worker.kill()
    job.finish(0)
    assert "is restarted: j2kcuda ended by a signal" in job.remarks
    assert job.summary.startswith(f"{COUNT} written, 0 skipped as done, 0 failed;")
    assert job.results() == job.expected


def test_a_file_that_hangs_workers_fails_alone(job, cluster):
    name = job.set_trap(10).path.relative_to(job.folder / "in")
    job.start(cluster, "--backend=cpu", "--timeout=2", "--retries=1")
    job.finish(1)
    assert job.remarks.endswith(f"failed:\n  in/{name}: no answer in 2 s (--timeout)\n")
    del job.expected[name.with_suffix(".jph")]
    assert job.results() == job.expected


def test_an_option_that_the_command_refuses_is_wrong_usage(job, cluster):
    job.start(cluster, "--backend=cpu", "--", "--extension=png")
    job.finish(2)
    assert "a result must end in" in job.remarks


def test_a_lost_node_loses_nothing(job, cluster):
    """It leaves the cluster with no second node, so it comes last."""
    traps = [job.set_trap(2), job.set_trap(10)]
    job.start(cluster, "--backend=cpu")
    for node in cluster.nodes:
        job.wait_for_reader(node, *traps)
    for trap in traps:
        trap.remove()
    kill_family(cluster.nodes[1])
    for trap in traps:
        trap.close()
    job.finish(0)
    assert "Ray lost the worker" in job.remarks
    assert job.results() == job.expected
