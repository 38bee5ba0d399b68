"""What gst-inspect-1.0 says of the plugin, less what GStreamer's base classes and its version add."""

import functools
import os
import re
import subprocess
from dataclasses import dataclass

INHERITED = {
    "GstObject": "name parent",
    "GstVideoDecoder": "automatic-request-sync-point-flags automatic-request-sync-points discard-corrupted-frames "
    "max-errors min-force-key-unit-interval qos",
    "GstVideoEncoder": "min-force-key-unit-interval qos",
    "GstAggregator": "emit-signals latency min-upstream-latency start-time start-time-selection",
    "GstRTPBaseDepayload": "auto-header-extension extensions max-reorder source-info stats",
    "GstBaseSrc": "automatic-eos blocksize do-timestamp num-buffers typefind",
    "GstRTPBasePayload": "auto-header-extension extensions max-ptime min-ptime mtu onvif-no-rate-control "
    "perfect-rtptime pt ptime-multiple scale-rtptime seqnum seqnum-offset source-info ssrc stats timestamp "
    "timestamp-offset",
    "GstBaseParse": "disable-clip disable-passthrough",
}
STATES = {"changeable only in NULL or READY": "READY", "PAUSED or PLAYING": "PLAYING", "writable": "NULL"}


@dataclass(frozen=True)
class Property:
    kind: str
    default: str
    values: tuple[str, ...]  # The ends of a range, an enumeration's names, or a structure's fields.
    changes_in: str  # The highest state, or nothing if it is read-only.


@functools.cache
def inspect(name):
    return subprocess.check_output(["gst-inspect-1.0", name], env=os.environ | {"LC_ALL": "C"}, text=True)


def has(element):
    return subprocess.run(["gst-inspect-1.0", element], capture_output=True, check=False).returncode == 0


def section(element, heading):
    return re.search(rf"^{heading}:\n(.*?)(?=^\S|\Z)", inspect(element), re.M | re.S)[1]


def plugin_file():
    return re.search(r"Filename +(.*)", inspect("j2kcuda"))[1]


def features():
    return dict(sorted(re.findall(r"^  (\S+): (.*)", inspect("j2kcuda"), re.M)))


def parse_property(text):
    flags, kind, rest = re.search(r"flags: (.*)\n +([A-Z][\w ]*?)(?:\.| \"| of type)((?s:.*))", text).groups()
    default = re.search(r'Default: +(?:-?\d+, )?"?([^"\s]*)', rest)
    bounds = re.search(r"Range: +(\S+) - +(\S+)", rest)
    names = re.findall(r"^ +\(-?\d+\): (\S+)", rest, re.M) or re.findall(r"\n +([\w-]+): ", rest, re.M)
    state = next((state for words, state in STATES.items() if words in flags), "")
    return Property(kind, default[1] if default else "", bounds.groups() if bounds else tuple(names), state)


def properties(element):
    bases = re.findall(r"\+----(\w+)", inspect(element))
    inherited = " ".join(INHERITED.get(base, "") for base in bases).split()
    _, *parts = re.split(r"^  ([\w-]+) *:", section(element, "Element Properties"), flags=re.M)
    return {
        name: parse_property(text) for name, text in zip(parts[::2], parts[1::2], strict=True) if name not in inherited
    }


def parse_caps(text):
    """Each structure, as its name and its fields."""
    _, *parts = re.split(r"^ {6}(\w+/\S+)$", text, flags=re.M)
    plain = (re.sub(r" \(\w+\)$|\((?:string|int)\)", "", fields, flags=re.M) for fields in parts[1::2])
    return list(zip(parts[::2], (dict(re.findall(r"([\w-]+): (.*)", fields)) for fields in plain), strict=True))


def pads(element):
    found = re.findall(
        r"(SINK|SRC) template: '(.*)'\n +Availability: (.*)\n +Capabilities:\n((?: {6}.*\n)+)",
        section(element, "Pad Templates"),
    )
    return {name: (f"{direction} {presence}".lower(), parse_caps(caps)) for direction, name, presence, caps in found}
