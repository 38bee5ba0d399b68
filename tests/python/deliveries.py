"""Writes, damages and checks packages."""

import base64
import hashlib
import json
import re
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

HD = "format=I422_10LE,colorimetry=bt709,width=128,height=72"
SURROUND = "channels=6,channel-mask=(bitmask)0x3f"


def run(*words, status=0):
    outcome = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300)
    assert status is None or outcome.returncode == status, outcome.stdout + outcome.stderr
    return outcome


def launch(pipeline, *more, status=0):
    return run("gst-launch-1.0", *shlex.split(pipeline), *more, status=status)


def pictures(frames, caps=HD, encoder="profile=imf", rate="24/1", pattern="ball"):
    return (
        f"videotestsrc num-buffers={frames} pattern={pattern} ! video/x-raw,{caps},framerate={rate} ! "
        f"j2kcudaenc backend=cpu {encoder}"
    )


def tone(samples, channels="channels=2", more=""):
    """1 kHz at -20 dBFS."""
    return (
        f"audiotestsrc freq=1000 volume=0.1 samplesperbuffer={samples // 4} num-buffers=4 {more} ! "
        f"audio/x-raw,format=S24LE,rate=48000,{channels}"
    )


def write(folder, video, sound=None, options="standard=imf", status=0):
    branch = f"{sound} ! p.audio_0" if sound else ""
    return launch(f"{video} ! p.video {branch} j2kpackagesink name=p location={folder} {options}", status=status)


def looped(frame, count, caps="framerate=24/1"):
    return f"multifilesrc location={frame} num-buffers={count} caps=image/x-jpc,{caps}"


def check(path, *options, backend="cpu", status=0):
    """The report."""
    outcome = run("j2kcuda", "check", path, "--backend", backend, "--json", "/dev/stdout", *options, status=status)
    return json.loads(outcome.stdout[outcome.stdout.index('{\n  "passed"') : outcome.stdout.index("\n}\n") + 2])


def faults(report):
    return {(finding["kind"], finding["file"]) for finding in report["findings"] if finding["fault"]}


def read_back(folder, pad, scratch):
    """The bytes that our reader gives."""
    out = Path(scratch, "read-back")
    launch(f"j2kpackagesrc location={folder} audio-channels=all name=p p.{pad} ! filesink location={out}")
    return out.read_bytes()


def decoded(folder, scratch):
    out = Path(scratch, "decoded")
    launch(f"j2kpackagesrc location={folder} name=p p.video ! j2kcudadec ! filesink location={out}")
    return out.read_bytes()


def change_byte(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def playlist(folder):
    return next(folder.glob("CPL_*.xml"))


def text_of(path, name):
    return ElementTree.parse(path).findtext(f".//{{*}}{name}")


def hash_of(data):
    return base64.b64encode(hashlib.sha1(data).digest()).decode()


def edit_playlist(folder, pattern, replacement):
    """The packing list and the asset map follow."""
    old = playlist(folder).read_bytes()
    new = re.sub(pattern, replacement, old.decode(), count=1, flags=re.DOTALL).encode()
    assert new != old
    playlist(folder).write_bytes(new)
    for path in (*folder.glob("PKL_*"), folder / "ASSETMAP.xml"):
        text = path.read_text().replace(hash_of(old), hash_of(new)).replace(f">{len(old)}<", f">{len(new)}<")
        path.write_text(re.sub(r"<Length>\d+</Length>", "", text))


def make_stereoscopic(folder):
    """Its two reels of 24 frames become two eyes."""
    left, right = re.findall(r"<Resource [^>]*>(.*?)</Resource>", playlist(folder).read_text(), re.DOTALL)
    eyes = re.sub("<HashAlgorithm[^>]*>", "", f"<LeftEye>{left}</LeftEye><RightEye>{right}</RightEye>")
    edit_playlist(
        folder, r"<Resource .*</Resource>", f"<Resource><IntrinsicDuration>20</IntrinsicDuration>{eyes}</Resource>"
    )
