"""A `j2kcuda transcode --worker` process. gpu/cli/worker.cpp describes what is said to it."""

import contextlib
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from enum import Enum
from typing import IO, cast

EXIT_USAGE = 2


class Verdict(Enum):
    WRITTEN = "written"
    INEXACT = "inexact"
    SKIPPED = "skipped"
    REFUSED = "refused"  # The picture's fault, so another try would end the same way.
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Outcome:
    verdict: Verdict
    bytes_read: int = 0
    bytes_written: int = 0
    message: str = ""


class WorkerError(RuntimeError):
    """The process has ended, or cannot start."""


class UsageError(WorkerError):
    """The command refuses its arguments, as it would on any node."""


class Worker:
    """The process keeps its CUDA context and its memory from batch to batch, and ends when this one does.

    Names come as bytes, since this node's locale may not be the sender's.
    """

    def start(self, command: list[bytes]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                [*command, b"--worker"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
            )
        except OSError as error:
            raise WorkerError(f"j2kcuda cannot be run: {error.strerror}") from None
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        if self._receive(1) != ["ready"]:
            raise WorkerError("j2kcuda did not start as a worker")

    def convert(self, names: list[bytes], redo: bool) -> list[Outcome]:
        request = [b"redo" if redo else b"resume", *names, b""]
        with contextlib.suppress(BrokenPipeError):  # Reading finds out why.
            self._requests.write(b"".join(field + b"\0" for field in request))
            self._requests.flush()
        fields = iter(self._receive(4 * len(names)))
        return [
            Outcome(Verdict(verdict), int(read), int(written), message)
            for verdict, read, written, message in zip(fields, fields, fields, fields, strict=True)
        ]

    def _receive(self, count: int) -> list[str]:
        received = b""
        while received.count(b"\0") < count:
            more = os.read(self._answers.fileno(), 1 << 16)
            if not more:
                raise self._cause_of_end()
            received += more
        return os.fsdecode(received).split("\0")[:count]

    def _cause_of_end(self) -> WorkerError:
        status = self._process.wait()
        self._errors.seek(0)
        said = " ".join(os.fsdecode(self._errors.read()).splitlines())
        if status == EXIT_USAGE:
            return UsageError(said.removeprefix("j2kcuda: "))
        if status < 0:
            return WorkerError(f"j2kcuda ended by a signal ({signal.strsignal(-status)}) {said}".strip())
        return WorkerError(said or f"j2kcuda ended with status {status}")
