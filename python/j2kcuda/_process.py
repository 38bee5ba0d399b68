"""Refuses work in a process that was forked after the codec's threads had started."""

import os

FORKED = (
    "j2kcuda was used before this process was forked, and neither its threads nor CUDA survive a fork. "
    'Start workers with multiprocessing\'s "spawn" method (multiprocessing_context="spawn" in a DataLoader).'
)
_users: list[int] = []


def claim_process() -> bool:
    """Whether this process may use the codec. It is noted as its user if it is the first to ask."""
    if not _users:
        _users.append(os.getpid())
    return _users[0] == os.getpid()


def owns_threads() -> bool:
    return _users[:1] == [os.getpid()]
