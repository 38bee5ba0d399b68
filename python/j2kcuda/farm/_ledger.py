"""Which files are still to do, which get another try, and how the rest ended."""

import math
import os
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from j2kcuda.farm._worker import Outcome, Verdict


@dataclass(slots=True)
class Group:
    """Files that differ only in their extensions. They stay together, so that a worker sees if their results clash."""

    names: list[str]
    tries: int = 0
    outcomes: dict[str, Outcome] = field(default_factory=dict)


@dataclass(frozen=True)
class Batch:
    groups: list[Group]
    # After a lost batch: what it wrote is done again, since the verdicts on it were lost too.
    redo: bool = False

    @property
    def names(self) -> list[str]:
        return [name for group in self.groups for name in group.names]


class Ledger:
    def __init__(self, names: Iterable[str], batch_size: int, retries: int) -> None:
        by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name in names:
            by_stem[os.path.splitext(name)[0]].append(name)
        self._waiting = deque(Group(sorted(alike)) for alike in by_stem.values())
        self._suspects: deque[Group] = deque()
        self._batch_size = batch_size
        self._retries = retries
        self.total = sum(map(len, by_stem.values()))
        self.outcomes: dict[str, Outcome] = {}

    @property
    def is_finished(self) -> bool:
        return len(self.outcomes) == self.total

    def take(self, workers: int) -> Batch | None:
        """Batches shrink towards the end, so that no worker is left with much while others idle."""
        if self._suspects:
            return Batch([self._suspects.popleft()], redo=True)
        count = min(self._batch_size, math.ceil(len(self._waiting) / workers))
        return Batch([self._waiting.popleft() for _ in range(count)]) if count else None

    def record(self, batch: Batch, outcomes: list[Outcome]) -> None:
        """A file that failed goes to the back, which gives a passing fault time to pass."""
        by_name = dict(zip(batch.names, outcomes, strict=True))
        for group in batch.groups:
            for name in group.names:
                # A retry skips what the try before has written.
                if by_name[name].verdict is not Verdict.SKIPPED or name not in group.outcomes:
                    group.outcomes[name] = by_name[name]
            if any(by_name[name].verdict is Verdict.FAILED for name in group.names) and self._may_retry(group):
                self._waiting.append(group)
            else:
                self.outcomes.update(group.outcomes)

    def record_loss(self, batch: Batch, cause: str) -> None:
        """Its files are tried one by one, so that one that kills workers takes no other with it."""
        for group in batch.groups:
            if len(batch.groups) > 1 or self._may_retry(group):
                self._suspects.append(group)
            else:
                self.outcomes.update(dict.fromkeys(group.names, Outcome(Verdict.FAILED, message=cause)))

    def _may_retry(self, group: Group) -> bool:
        group.tries += 1
        return group.tries <= self._retries
