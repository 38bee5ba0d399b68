"""The farm's list and its retries, which need no cluster."""

import re

import pytest

from j2kcuda.farm._file_list import ListError, read_names
from j2kcuda.farm._ledger import Ledger
from j2kcuda.farm._worker import Outcome, Verdict


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read_list(listing):
        (tmp_path / "list").write_bytes(listing)
        return read_names(tmp_path / "list", tmp_path / "in")

    monkeypatch.chdir(tmp_path)
    return read_list


def test_a_list_may_be_untidy(read, tmp_path):
    listing = f'\ufeff# reel 1\r\n in/a b.jp2\t\r\n\r\n"./in/x/é,1.jp2"\r\n{tmp_path}/in/a b.jp2\r\n'.encode()
    assert read(listing + b"in/\xe9.jp2") == ["a b.jp2", "x/é,1.jp2", "\udce9.jp2"]


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        (b"in/a.jp2\nin/../b.jp2\n", "line 2: 'in/../b.jp2' is not inside"),
        (b"inner/a.jp2\n", "line 1: 'inner/a.jp2' is not inside"),
        ("in/a.jp2\n".encode("utf-16"), "save it as UTF-8"),
        (b"\n# nothing\n", "names no file"),
    ],
)
def test_a_bad_list_is_refused(read, listing, message):
    with pytest.raises(ListError, match=re.escape(message)):
        read(listing)


@pytest.mark.parametrize(("verdict", "tries"), [(Verdict.FAILED, 3), (Verdict.REFUSED, 1), (Verdict.INEXACT, 1)])
def test_only_what_may_go_better_is_retried(verdict, tries):
    ledger = Ledger(["a.jp2"], batch_size=8, retries=2)
    for _ in range(tries):
        assert not ledger.is_finished
        ledger.record(ledger.take(workers=1), [Outcome(verdict)])
    assert ledger.outcomes == {"a.jp2": Outcome(verdict)}


def test_files_whose_results_may_clash_share_a_batch():
    ledger = Ledger(["a.jpg", "b.jp2", "a.jp2"], batch_size=1, retries=0)
    assert ledger.take(workers=2).names == ["a.jp2", "a.jpg"]


def test_a_retry_keeps_the_verdict_on_what_was_written():
    ledger = Ledger(["a.jp2", "a.jpg"], batch_size=1, retries=1)
    for first in (Verdict.INEXACT, Verdict.SKIPPED):
        ledger.record(ledger.take(workers=1), [Outcome(first), Outcome(Verdict.FAILED)])
    assert ledger.outcomes == {"a.jp2": Outcome(Verdict.INEXACT), "a.jpg": Outcome(Verdict.FAILED)}


def test_a_file_that_kills_workers_fails_alone_even_with_no_retries():
    ledger = Ledger(["a.jp2", "b.jp2"], batch_size=2, retries=0)
    ledger.record_loss(ledger.take(workers=1), "killed")
    ledger.record_loss(ledger.take(workers=1), "killed")
    ledger.record(ledger.take(workers=1), [Outcome(Verdict.WRITTEN)])
    assert ledger.outcomes == {"a.jp2": Outcome(Verdict.FAILED, message="killed"), "b.jp2": Outcome(Verdict.WRITTEN)}
