"""Spreads `j2kcuda transcode` over the GPUs of a Ray cluster. A rerun goes on where the last one stopped."""

import argparse
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path

from j2kcuda.farm._account import EXIT_FAILED, give_account, say
from j2kcuda.farm._cluster import connection
from j2kcuda.farm._file_list import ListError, read_names
from j2kcuda.farm._ledger import Ledger
from j2kcuda.farm._worker import EXIT_USAGE, UsageError


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"it must be {least} or more")
        return int(text)

    return number


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m j2kcuda.farm",
        usage="%(prog)s LIST IN OUT [OPTION...] [-- OPTION OF j2kcuda transcode...]",
        description=__doc__,
        epilog="Exit status: 0 done, 1 failed for one file at least, 2 wrong usage, 3 done but not exactly.",
    )
    add = parser.add_argument
    add("listing", type=Path, metavar="LIST", help="a text file with a path on each line")
    add("input", type=Path, metavar="IN", help="the folder that holds them all, under one name on every node")
    add("output", type=Path, metavar="OUT", help="the folder that gets the same tree")
    add("--address", default=os.environ.get("RAY_ADDRESS"), help="HOST:PORT or auto; without one, this machine is used")
    add("--backend", choices=["cuda", "cpu"], default="cuda", help="a worker for each GPU, or for each node")
    add("--batch-size", type=at_least(1), default=128, metavar="N", help="files that a worker gets at a time (128)")
    add("--retries", type=at_least(0), default=2, metavar="N", help="further tries for each file (2)")
    add("--timeout", type=at_least(1), default=3600, metavar="SECONDS", help="for a batch (3600)")
    add("--progress", action=argparse.BooleanOptionalAction, help="show a bar; by default on a terminal")
    split = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_args(words[:split])
    arguments.for_the_command = words[split + 1 :]
    return arguments


def work(arguments: argparse.Namespace, ledger: Ledger) -> None:
    """It imports Ray, so `connection` must come first."""
    from tqdm import tqdm

    from j2kcuda.farm._dispatcher import Dispatcher, NoWorkerError, Settings

    folders = map(os.path.abspath, (arguments.input, arguments.output))
    command = ["j2kcuda", "transcode", *folders, "--backend", arguments.backend, *arguments.for_the_command]
    settings = Settings(command, arguments.backend == "cuda", arguments.retries, arguments.timeout)

    def warn(text: str) -> None:
        with tqdm.external_write_mode(sys.stderr):
            say(text)

    dispatcher = Dispatcher(ledger, settings, warn)
    is_shown = sys.stderr.isatty() if arguments.progress is None else arguments.progress
    with tqdm(total=ledger.total, unit="file", miniters=0, disable=not is_shown) as bar:
        try:
            while not ledger.is_finished:
                dispatcher.step()
                bar.set_postfix_str(f"{dispatcher.busy_workers} busy", refresh=False)
                bar.update(len(ledger.outcomes) - bar.n)
        except NoWorkerError as error:
            warn(str(error))


def main() -> int:
    arguments = parse_arguments(sys.argv[1:])
    if not all(map(importlib.util.find_spec, ("ray", "tqdm"))):
        say("Ray or tqdm is missing; install this package with its extra, as j2kcuda[farm]")
        return EXIT_FAILED
    try:
        ledger = Ledger(read_names(arguments.listing, arguments.input), arguments.batch_size, arguments.retries)
    except ListError as error:
        say(str(error))
        return EXIT_USAGE
    try:
        with connection(arguments.address):
            work(arguments, ledger)
    except UsageError as error:
        say(str(error))
        return EXIT_USAGE
    except ConnectionError as error:
        say(f"the cluster cannot be reached: {error}")
    except KeyboardInterrupt:
        say("interrupted")
    return give_account(ledger, arguments.input)


if __name__ == "__main__":
    sys.exit(main())
