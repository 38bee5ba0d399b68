"""The account at the end, in the words and exit statuses of `j2kcuda transcode`."""

import sys
from collections import Counter
from pathlib import Path

from j2kcuda.farm._ledger import Ledger
from j2kcuda.farm._worker import Verdict

EXIT_FAILED = 1
EXIT_INEXACT = 3
WRITTEN = (Verdict.WRITTEN, Verdict.INEXACT)
FAILED = (Verdict.REFUSED, Verdict.FAILED)
HEADINGS = {"notes": (Verdict.WRITTEN,), "written, but not exactly": (Verdict.INEXACT,), "failed": FAILED}


def printable(text: str) -> str:
    """A file's name may hold codes that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def say(text: str, *details: str) -> None:
    print(f"j2kcuda.farm: {printable(text)}", *map(printable, details), sep="\n  ", file=sys.stderr)


def give_account(ledger: Ledger, folder: Path) -> int:
    remarks = sorted((name, outcome) for name, outcome in ledger.outcomes.items() if outcome.message)
    for heading, verdicts in HEADINGS.items():
        if lines := [f"{folder / name}: {each.message}" for name, each in remarks if each.verdict in verdicts]:
            say(f"{heading}:", *lines)
    counts = Counter(outcome.verdict for outcome in ledger.outcomes.values())
    written = [outcome for outcome in ledger.outcomes.values() if outcome.verdict in WRITTEN]
    failed = sum(counts[verdict] for verdict in FAILED)
    summary = f"{len(written)} written, {counts[Verdict.SKIPPED]} skipped as done, {failed} failed"
    if not ledger.is_finished:
        summary += f", {ledger.total - len(ledger.outcomes)} left to do"
    if written:
        read, wrote = sum(each.bytes_read for each in written), sum(each.bytes_written for each in written)
        summary += f"; {read} bytes became {wrote}"
    print(summary)
    if failed or not ledger.is_finished:
        return EXIT_FAILED
    return EXIT_INEXACT if counts[Verdict.INEXACT] else 0
