"""Joins a Ray cluster, or starts one. Ray reads its environment when it is imported, so this comes first."""

import contextlib
import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from pathlib import Path

# Only names and verdicts go through it.
OBJECT_STORE_BYTES = 100 << 20


def private_environment(home: Path) -> dict[str, str]:
    """With these variables Ray listens on loopback alone, serves no other user, and calls nobody."""
    # Without this file in its home folder it asks the clouds' metadata servers, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        "HOME": str(home),
        # These two would otherwise move with the home folder.
        "PYTHONUSERBASE": site.getuserbase(),
        "CUDA_CACHE_PATH": os.environ.get("CUDA_CACHE_PATH", os.path.expanduser("~/.nv/ComputeCache")),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Its switch for loopback, on Linux too.
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Under `uv run` it would pack up the current folder.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # Some clusters report even that they do not report.
    }


@contextlib.contextmanager
def connection(address: str | None) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if address is None:
            home = stack.enter_context(tempfile.TemporaryDirectory(prefix="j2kcuda-farm-"))
            os.environ.update(private_environment(Path(home)))
        import ray

        stack.callback(ray.shutdown)
        if address is None:
            ray.init(
                "local",
                include_dashboard=False,
                num_cpus=1,  # Ray would start an idle process for each.
                resources={"TPU": 0},  # Finding one would also lead to a metadata server.
                object_store_memory=OBJECT_STORE_BYTES,
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
        else:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        yield
