"""Reads the list that the user writes."""

import codecs
import os
from pathlib import Path


class ListError(ValueError):
    """The list cannot be used."""


def read_names(listing: Path, folder: Path) -> list[str]:
    """The listed files, each once, as paths below `folder`."""
    try:
        # As bytes, so that names reach the file system unchanged whatever the locale.
        text = listing.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise ListError(f"{listing} cannot be read: {error.strerror}") from error
    if b"\0" in text:
        raise ListError(f"{listing} holds zero bytes; save it as UTF-8 text, with a path on each line")
    inside = os.path.join(os.path.abspath(folder), "")
    names: dict[str, None] = {}
    for number, line in enumerate(text.splitlines(), start=1):
        entry = os.fsdecode(line.strip())
        if not entry or entry.startswith("#"):
            continue
        if entry[0] == entry[-1] == '"':
            entry = entry[1:-1]
        path = os.path.abspath(entry)
        if not path.startswith(inside):
            raise ListError(
                f"{listing}, line {number}: {entry!r} is not inside {inside}; "
                "a path must be absolute, or start from the current folder"
            )
        names[path.removeprefix(inside)] = None
    if not names:
        raise ListError(f"{listing} names no file")
    return list(names)
