"""Small picture files, and the command that converts them."""

import random
import struct
import subprocess
import zlib


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, check=False)


def j2kcuda(*arguments, status=0, backend="cpu"):
    """Returns all that it printed."""
    outcome = run("j2kcuda", *arguments, *([] if arguments[0] in ("info", "check") else ["--backend", backend]))
    assert outcome.returncode == status, outcome.stdout + outcome.stderr
    return outcome.stdout + outcome.stderr


def ppm(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"P6 24 16 255\n" + random.Random(seed).randbytes(24 * 16 * 3))
    return path


def png(path, pixel=b"\x3c\xc8\x50", **chunks):
    """A flat RGB picture, of 16 bits if the pixel has six bytes. One byte is two pixels of 4-bit grey."""

    def chunk(name, body):
        return struct.pack(">I", len(body)) + name.encode() + body + struct.pack(">I", zlib.crc32(name.encode() + body))

    width, depth, kind = (32, 4, 0) if len(pixel) == 1 else (16, 8 * len(pixel) // 3, 2)
    head = struct.pack(">IIBBBBB", width, 16, depth, kind, 0, 0, 0)
    rows = zlib.compress((b"\0" + pixel * 16) * 16, 0)
    parts = [("IHDR", head), *chunks.items(), ("IDAT", rows), ("IEND", b"")]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts))
    return path


def last_pixel(path, *options):
    """Of each component, as coded or with --srgb as shown."""
    j2kcuda("decode", path, path.with_name("pixel.pgx"), *options)
    values = []
    for plane in sorted(path.parent.glob("pixel_*.pgx")):
        data = plane.read_bytes()
        values.append(int.from_bytes(data[-2 if int(data.split()[3]) > 8 else -1 :], "big"))
        plane.unlink()
    return values


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
