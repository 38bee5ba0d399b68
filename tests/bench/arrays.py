#!/usr/bin/env python3
"""Times j2kcuda.decode and j2kcuda.Loader from files, beside nvImageCodec, and prints a Markdown table.

Needs PyTorch with CUDA, nvidia-nvimgcodec and nvidia-nvjpeg2k.
Exits with 1 if an output is wrong or a target is missed.
"""

import itertools
import os
import random
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from nvidia import nvimgcodec
from programs import make_parser, print_card

import j2kcuda

# So many files that they do not fit the processor's caches.
WORKLOADS = {"ht-tiles": 2048, "dci-2k": 512}
TARGET = 5
BATCH = 256
SIDE = 224
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# Python threads with a decoder each, its CPU threads and CUDA streams, and its batch.
PEER_SETTINGS = [(1, 0, 4, 256), (1, 16, 16, 256), (1, 8, 8, 256), (4, 4, 4, 64), (8, 2, 2, 32)]


def batches_of(files, size):
    return [files[start : start + size] for start in range(0, len(files), size)]


def rate_of(sources, seconds):
    """Each source is an endless iterator of counts, and gets a thread. Their first items only warm up."""

    def drain(source, length):
        end, done = time.perf_counter() + length, 0
        while time.perf_counter() < end:
            done += next(source)
        return done

    with ThreadPoolExecutor(len(sources)) as pool:
        for length in (seconds / 2, seconds):
            began = time.perf_counter()
            done = sum(pool.map(drain, sources, [length] * len(sources)))
            torch.cuda.synchronize()
    return done / (time.perf_counter() - began)


class Peer:
    def __init__(self, files, threads, streams, batch):
        self.batches = itertools.cycle(batches_of(files, batch))
        backends = [nvimgcodec.Backend(nvimgcodec.BackendKind.GPU_ONLY)]
        self.decoder = nvimgcodec.Decoder(
            max_num_cpu_threads=threads, backends=backends, options=f":num_cuda_streams={streams}"
        )
        self.stream = torch.cuda.Stream()
        self.mean, self.std = (255 * torch.tensor(each, device="cuda").view(1, 3, 1, 1) for each in (MEAN, STD))

    def decode(self, files):
        whole = nvimgcodec.DecodeParams(color_spec=nvimgcodec.ColorSpec.UNCHANGED, allow_any_depth=True)
        return self.decoder.read(files, params=whole, cuda_stream=self.stream.cuda_stream)

    def crop(self, files, corners=None):
        parts = []
        for index, stream in enumerate(map(nvimgcodec.CodeStream, files)):
            x, y = (
                corners[index]
                if corners
                else (random.randint(0, side - SIDE) for side in (stream.width, stream.height))
            )
            parts.append(stream.get_sub_code_stream(region=nvimgcodec.Region(y, x, y + SIDE, x + SIDE)))
        with torch.cuda.stream(self.stream):
            images = self.decoder.decode(parts, cuda_stream=self.stream.cuda_stream)
            batch = torch.stack([torch.as_tensor(image, device="cuda") for image in images]).permute(0, 3, 1, 2)
            batch = (batch.float() - self.mean) / self.std
            self.stream.synchronize()
        return batch

    def counts(self, work):
        for files in self.batches:
            result = work(self, files)
            if isinstance(result, list) and any(image is None for image in result):
                sys.exit("the peer has failed to decode a file")
            yield len(result)


def best_of_peer(files, work, seconds):
    runs = {}
    for decoders, *setting in PEER_SETTINGS:
        peers = [Peer(files[i::decoders], *setting) for i in range(decoders)]
        runs[decoders, *setting] = rate_of([peer.counts(work) for peer in peers], seconds)
    print(
        f"peer, by decoders, threads, streams and batch: { {key: round(rate) for key, rate in runs.items()} }",
        file=sys.stderr,
    )
    return max(runs.values())


def time_decoding(files, seconds):
    """Returns our rate, and the largest difference from the peer in the last batch."""
    last = {}

    def counts():
        for batch in itertools.cycle(batches_of(files, BATCH)):
            last.update(files=batch, arrays=j2kcuda.decode(batch))
            yield len(batch)

    rate, error = rate_of([counts()], seconds), 0
    others = Peer(files, 0, 4, BATCH).decode(last["files"][::8])
    torch.cuda.synchronize()
    for array, other in zip(last["arrays"][::8], others, strict=True):
        theirs = torch.as_tensor(other, device="cuda").float()
        # It may stretch 12 bits to 16.
        theirs *= (2**array.bits - 1) / 65535 if theirs.max() >= 2**array.bits else 1
        error = max(error, round((torch.from_dlpack(array).float() - theirs).abs().max().item()))
    return rate, error


def time_loading(files, seconds, is_srgb):
    """Returns our rate, and the last batch's largest difference in steps of 8 bits: from the peer's crops, or, since it
    does not convert X'Y'Z', from crops of our own whole pictures."""
    files = files * 32
    loader = j2kcuda.Loader(files, batch_size=BATCH, shuffle=True, size=SIDE, random_crop=True, mean=MEAN, std=STD)
    last = {}

    def counts():
        for batch in itertools.chain.from_iterable(itertools.repeat(loader)):
            last.update(batch=batch, tensor=torch.from_dlpack(batch.images))
            yield len(batch.indices)

    rate = rate_of([counts()], seconds)
    names, corners = [files[i] for i in last["batch"].indices[::8]], [crop[:2] for crop in last["batch"].crops[::8]]
    peer = Peer(files, 0, 4, BATCH)
    if is_srgb:
        expected = peer.crop(names, corners)
    else:
        whole = (torch.from_dlpack(array).float() / 257 for array in j2kcuda.decode(names, color="srgb"))
        crops = [each[y : y + SIDE, x : x + SIDE] for each, (x, y) in zip(whole, corners, strict=True)]
        expected = (torch.stack(crops).permute(0, 3, 1, 2) - peer.mean) / peer.std
    return rate, round(((last["tensor"][::8] - expected) * peer.std).abs().max().item())


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="of steady state, for each figure")
    parser.add_argument("--no-peer", action="store_true", help="use it only to check our output")
    arguments = parser.parse_args()
    if not arguments.streams:
        parser.error("name the streams' folder")
    print_card()
    print(f"{len(os.sched_getaffinity(0))} cores, nvImageCodec {nvimgcodec.__version__}")
    print("| Workload | Work | Files/s | Peer's | Ratio |\n|---|---|--:|--:|--:|")
    failed = False
    for workload, count in WORKLOADS.items():
        with tempfile.TemporaryDirectory(dir=arguments.streams) as folder:
            frames = zip(range(count), itertools.cycle(sorted((arguments.streams / workload).iterdir())))
            files = [str(shutil.copy(frame, Path(folder, f"{number}.j2c"))) for number, frame in frames]
            is_exact = workload == "ht-tiles"
            ours = {
                "decode": time_decoding(files, arguments.seconds),
                "Loader": time_loading(files, arguments.seconds, is_exact),
            }
            for (name, (rate, error)), work in zip(ours.items(), (Peer.decode, Peer.crop), strict=True):
                peer = float("nan") if arguments.no_peer else best_of_peer(files, work, arguments.seconds)
                faults = [f"MISSES {TARGET}x"] * (rate < TARGET * peer) + [f"WRONG by {error}"] * (
                    error > (0 if is_exact else 1)
                )
                failed |= bool(faults)
                print(f"| {workload} | {name} | {rate:,.0f} | {peer:,.0f} | {rate / peer:.1f} |", *faults, flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
