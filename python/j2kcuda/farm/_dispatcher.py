"""Keeps a worker on each GPU of the cluster, and a batch in each worker."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from j2kcuda.farm._ledger import Batch, Ledger
from j2kcuda.farm._worker import UsageError, Worker

SURVEY_SECONDS = 1.0
# In a row, beyond those that one bad file can cause.
MOST_FAULTS = 8

RemoteWorker: Any = ray.remote(Worker)


class NoWorkerError(RuntimeError):
    """The cluster has nowhere to do the work."""


@dataclass
class Place:
    """A GPU, or for the CPU backend a node."""

    node: str
    label: str
    actor: Any = None
    call: Any = None  # What the actor is at: starting, or else the batch.
    batch: Batch | None = None
    deadline: float = math.inf
    faults: int = 0
    is_retired: bool = False


@dataclass(frozen=True)
class Settings:
    command: list[str]
    uses_gpus: bool
    retries: int
    timeout: float


class Dispatcher:
    def __init__(self, ledger: Ledger, settings: Settings, warn: Callable[[str], None]) -> None:
        self._ledger = ledger
        self._settings = settings
        self._warn = warn
        self._places: dict[tuple[str, int], Place] = {}
        self._next_survey = -math.inf

    @property
    def busy_workers(self) -> int:
        return sum(place.batch is not None for place in self._places.values())

    def step(self) -> None:
        """Hands out work, and waits up to a second for some to end."""
        if time.monotonic() >= self._next_survey:
            self._survey()
        places = [place for place in self._places.values() if not place.is_retired]
        if not places:
            raise NoWorkerError(
                "no worker is left" if self._places else "the cluster has no GPU; --backend cpu works without one"
            )
        for place in places:
            if place.call is None:
                self._occupy(place, len(places))
        calls = {place.call: place for place in places if place.call is not None}
        for call in ray.wait(list(calls), timeout=SURVEY_SECONDS)[0]:
            self._collect(calls[call])
        for place in places:
            if time.monotonic() > place.deadline and not ray.wait([place.call], timeout=0)[0]:
                self._lose(place, f"no answer in {self._settings.timeout:g} s (--timeout)")

    def _survey(self) -> None:
        """Nodes may join at any time."""
        self._next_survey = time.monotonic() + SURVEY_SECONDS
        for node in ray.nodes():  # type: ignore[no-untyped-call]
            count = int(node["Resources"].get("GPU", 0)) if self._settings.uses_gpus else 1
            for index in range(count if node["Alive"] else 0):
                label = f"worker {index} on {node['NodeManagerHostname']}"
                self._places.setdefault((node["NodeID"], index), Place(node["NodeID"], label))

    def _occupy(self, place: Place, workers: int) -> None:
        if place.actor is None:
            place.actor = RemoteWorker.options(
                num_cpus=0,
                num_gpus=int(self._settings.uses_gpus),
                scheduling_strategy=NodeAffinitySchedulingStrategy(place.node, soft=False),
            ).remote()
            # No deadline: another job may hold the GPU.
            place.call = place.actor.start.remote(list(map(os.fsencode, self._settings.command)))
        elif batch := self._ledger.take(workers):
            place.batch, place.deadline = batch, time.monotonic() + self._settings.timeout
            place.call = place.actor.convert.remote(list(map(os.fsencode, batch.names)), batch.redo)

    def _collect(self, place: Place) -> None:
        try:
            outcomes = ray.get(place.call)
        except RayTaskError as error:
            if isinstance(error.cause, UsageError):
                raise error.cause from None
            self._lose(place, str(error.cause))
        except RayError as error:
            self._lose(place, f"Ray lost the worker ({type(error).__name__})")
        else:
            if place.batch is not None:
                self._ledger.record(place.batch, outcomes)
                place.faults = 0
            place.call, place.batch, place.deadline = None, None, math.inf

    def _lose(self, place: Place, cause: str) -> None:
        ray.kill(place.actor)
        place.faults += 1
        place.is_retired = place.batch is None or place.faults > self._settings.retries + MOST_FAULTS
        self._warn(f"{place.label} is {'given up' if place.is_retired else 'restarted'}: {cause}")
        if place.batch is not None:
            self._ledger.record_loss(place.batch, cause)
        place.actor, place.call, place.batch, place.deadline = None, None, None, math.inf
