"""The elements' pages, against gst-inspect-1.0."""

import re
from pathlib import Path

import gst_inspect
import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGES = {
    "cudaimagestats": "inference.md",
    "cudatensorconvert": "inference.md",
    "j2kcudadec": "decoder.md",
    "j2kcudaenc": "encoder.md",
    "j2kcudatranscode": "transcoder.md",
    "j2kmxfdemux": "ingest.md",
    "j2kmxfmux": "delivery.md",
    "j2kpackagesink": "delivery.md",
    "j2kpackagesrc": "packages.md",
    "j2krtpdepay": "broadcast.md",
    "j2krtppay": "broadcast.md",
    "j2ksequencesrc": "ingest.md",
    "j2ktsdemux": "broadcast.md",
    "j2ktsmux": "broadcast.md",
}


def table(element, first_heading):
    """Its rows, by their columns' headings. On a page with several elements it is in the element's section."""
    page = (DOCS / PAGES[element]).read_text()
    own = page.split(f"\n## {element}\n")[-1] if f"\n## {element}\n" in page else page
    found = re.search(rf"^\| {first_heading} \|.*\n(?:\|.*\n)+", own, re.M)
    if not found:
        return []
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in found[0].splitlines())
    return [dict(zip(headings, row, strict=True)) for row in rows]


def quoted(text):
    return re.findall(r"`([^`=\n]+)(?:=[^`\n]*)?`", re.sub(r"```.*?```", "", text, flags=re.S))


def as_inspected(default):
    if power := re.fullmatch(r"2\^(\d+)", default):
        return str(1 << int(power[1]))
    if size := re.fullmatch(r"(\d+) GiB", default):
        return str(int(size[1]) << 30)
    return "" if default == "empty" else default.strip("`")


def test_every_element_with_properties_has_a_page():
    elements = [name for name in gst_inspect.features() if "Pad Templates" in gst_inspect.inspect(name)]
    assert list(filter(gst_inspect.properties, elements)) == list(PAGES)


@pytest.mark.parametrize("element", PAGES)
def test_the_page_agrees_with_the_element(element):
    actual = dict(gst_inspect.properties(element))
    page = (DOCS / PAGES[element]).read_text()
    for row in table(element, "Property"):
        names, defaults = quoted(row["Property"]), row["Default"].split(", ")
        for name, default in zip(names, defaults * len(names) if len(defaults) == 1 else defaults, strict=True):
            assert name in actual, f"{element} has no {name}"
            each = actual.pop(name)
            assert as_inspected(default) == each.default, name
            assert row.get("Can change in", each.changes_in) == each.changes_in, name
            if each.kind == "Enum" and "#" not in row["Meaning"]:
                assert set(each.values) <= set(quoted(page)), name
    # What has no row is named in the text, and may be said to be as in the decoder.
    assert set(actual) <= set(quoted(page))
    decoder = gst_inspect.properties("j2kcudadec")
    assert all(each == decoder[name] for name, each in actual.items() if name in decoder)


def test_every_counter_is_described():
    described = [name for row in table("j2kcudadec", "Field of `stats`") for name in quoted(row["Field of `stats`"])]
    assert sorted(described) == sorted(gst_inspect.properties("j2kcudadec")["stats"].values)
