"""Files to batches for training."""

import collections
import itertools
import numbers
import random
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

from j2kcuda import _arguments as check
from j2kcuda._arguments import Source
from j2kcuda._array import Array
from j2kcuda._epoch import count_batches, plan_epoch
from j2kcuda._extension import CODES, MACHINE_FAULTS, CodecWarning, native_call

DTYPES = {"float32": 0, "float16": 1, "bfloat16": 2, "uint8": 3}  # As TensorType.
MOST_SIDE = 2**14
# The GPU is full with about so many items in flight.
ITEMS_AHEAD = 256


@dataclass(frozen=True)
class LoadedBatch:
    """Unpacks as `images, labels`. Each list has an entry for each image."""

    images: Array  # (items, channels, height, width)
    labels: list[Any] | None
    indices: list[int]  # Into the loader's files.
    crops: list[tuple[int, int, int, int]]  # x, y, width and height in the picture, before any flip.
    flipped: list[bool]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.images, self.labels))


def sides_of(name: str, size: Any) -> list[int]:
    sides = list(size) if isinstance(size, Iterable) else [size, size]
    if len(sides) != 2:
        raise ValueError(f"{name} must be a number or (height, width)")
    return [check.whole_number(name, side, 1, MOST_SIDE) for side in sides]


def is_area_range(random_crop: Any) -> bool:
    return isinstance(random_crop, Sequence) and not all(isinstance(each, numbers.Integral) for each in random_crop)


def values_of(values: float | Iterable[float] | None, channels: int) -> list[float]:
    listed = [] if values is None else list(values) if isinstance(values, Iterable) else [values]
    return [float(value) for value in listed] * (channels if len(listed) == 1 else 1)


class Loader:
    """Each pass over it is an epoch of `LoadedBatch`es, in sRGB from 0 to 1 less `mean` and over `std`.

    `size` is (height, width), or one number for both. `random_crop` is True for a crop of that size, a size of its own
    in pixels, or a range of shares of the area such as (0.08, 1.0); without it the whole picture is resized. `flip`
    mirrors half of the items. `shard` is (rank, number of ranks). All that is random follows from `seed` and the epoch.
    """

    def __init__(
        self,
        files: Iterable[Source],
        labels: Iterable[Any] | None = None,
        *,
        batch_size: int = 64,
        shuffle: bool = False,
        seed: int = 0,
        size: int | Sequence[int] | None = None,
        random_crop: bool | int | Sequence[int] | Sequence[float] | None = False,
        flip: bool = False,
        mean: float | Iterable[float] | None = None,
        std: float | Iterable[float] | None = None,
        shard: tuple[int, int] | None = None,
        drop_last: bool = False,
        bands: int | Iterable[int] | None = None,
        colorimetry: str | None = None,
        auto_reduce: bool = True,
        channels: Literal[1, 3] = 3,
        dtype: Literal["float32", "float16", "bfloat16", "uint8"] = "float32",
        device: object = "cuda",
        on_error: Literal["raise", "skip"] = "raise",
        max_pixels: int = check.DEFAULT_MAX_PIXELS,
    ) -> None:
        if check.is_source(files):
            raise TypeError("files must be a list of sources, such as sorted(folder.glob('*.jp2'))")
        if isinstance(labels, Mapping | str):
            raise TypeError("labels must be a list with one for each file, such as [table[file] for file in files]")
        if flip not in (False, True):
            raise ValueError("flip must be True, to mirror half of the items, or False")
        self._sources = [check.native_source(each) for each in files]
        self._labels = None if labels is None else list(labels.tolist() if hasattr(labels, "tolist") else labels)
        if not self._sources:
            raise ValueError("files is empty")
        if self._labels is not None and len(self._labels) != len(self._sources):
            raise ValueError(f"there are {len(self._sources)} files, but {len(self._labels)} labels")
        rank, shards = shard or (0, 1)
        shards = check.whole_number("the number of shards", shards, 1, 2**31)
        self._shard = (check.whole_number("the shard", rank, 0, shards - 1), shards)
        self._batch_size = check.whole_number("batch_size", batch_size, 1, 2**16)
        self._seed = check.whole_number("seed", seed, -(2**64), 2**64)
        self._shuffles, self._drops_last = shuffle, drop_last
        self._stops = check.choose("on_error", on_error, {"raise": True, "skip": False})
        self._remarks = {""}
        self.epoch = 0
        self.skipped: dict[int, str] = {}  # Why, by the file's index.

        crop_size, crop_area = [0, 0], [0.0, 0.0]
        if is_area_range(random_crop):
            crop_area = [float(share) for share in random_crop]  # type: ignore[union-attr]
            if len(crop_area) != 2 or not 0 < crop_area[0] <= crop_area[1] <= 1:
                raise ValueError("a range for random_crop must be two rising shares of the area, such as (0.08, 1.0)")
        elif random_crop is not None and not isinstance(random_crop, bool):
            crop_size = sides_of("random_crop", random_crop)
            if crop_size == [1, 1]:
                raise ValueError("random_crop would be one pixel; give True, a size, or a range such as (0.5, 1.0)")
        sides = sides_of("size", size) if size is not None else crop_size if any(crop_size) else [224, 224]
        if channels not in (1, 3):
            raise ValueError(f"channels is {channels!r}; it must be 3 for RGB or 1 for grey")
        if any(abs(value) > 1 for value in values_of(std, channels)):
            raise ValueError("std is on a scale of 0 to 1; divide values for 0 to 255, such as 58.395, by 255")
        picks = check.band_numbers(bands)
        if len(picks) not in (0, 1, 3):
            raise ValueError("bands must be one number for grey, or three for red, green and blue")
        # The compiled objects are made for each epoch, so that a loader can be pickled.
        self._request = (0, [0] * 4, 0, picks, colorimetry or "", check.pixel_limit(max_pixels), self._stops)
        self._loading = (
            sides,
            sides if random_crop is True else crop_size,
            crop_area,
            bool(flip),
            values_of(mean, channels),
            values_of(std, channels),
            check.choose("dtype", str(dtype).removeprefix("torch."), DTYPES),
            channels == 1,
            bool(auto_reduce),
        )
        self._device = str(device)
        check.device_number(device, 0)
        with native_call(starts_threads=False) as native:
            native.Request(*self._request), native.Loading(*self._loading)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_sources": [each if isinstance(each, str) else bytes(each) for each in self._sources]}

    def __len__(self) -> int:
        """The batches of an epoch."""
        return count_batches(len(self._sources), self._batch_size, self._shard, self._drops_last)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next epoch, to resume training. Otherwise each pass is the one after the last."""
        self.epoch = check.whole_number("epoch", epoch, 0, 2**63)

    def __iter__(self) -> Iterator[LoadedBatch]:
        chance = random.Random(f"{self._seed} {self.epoch}")
        self.epoch += 1
        seeds = [chance.getrandbits(64) for _ in self._sources]
        shuffler = chance if self._shuffles else None
        return self._load(
            plan_epoch(len(self._sources), self._batch_size, self._shard, self._drops_last, shuffler), seeds
        )

    def _load(self, plan: list[list[int]], seeds: list[int]) -> Iterator[LoadedBatch]:
        with native_call() as native:
            gpu = native.current_gpu()
            settings = (
                native.Request(*self._request),
                native.Loading(*self._loading),
                check.device_number(self._device, gpu),
                gpu,
            )

        def load(indices: list[int]) -> Any:
            with native_call() as native:
                return native.load([self._sources[i] for i in indices], [seeds[i] for i in indices], *settings)

        ahead = min(max(ITEMS_AHEAD // self._batch_size, 3), 8)
        threads = ThreadPoolExecutor(ahead, "j2kcuda-loader")
        try:
            started = (threads.submit(load, indices) for indices in plan)
            waiting = collections.deque(itertools.islice(started, ahead))
            for indices in plan:
                items, block = waiting.popleft().result()
                waiting.extend(itertools.islice(started, 1))
                kept = [
                    (index, *item[1:])
                    for index, item in zip(indices, items, strict=True)
                    if self._accepts(index, item[0])
                ]
                if kept:
                    indices, crops, flipped = map(list, zip(*kept, strict=True))
                    labels = None if self._labels is None else [self._labels[index] for index in indices]
                    yield LoadedBatch(Array(block), labels, indices, crops, flipped)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _accepts(self, index: int, outcome: tuple[int, str, str]) -> bool:
        code, source = CODES[outcome[0]], self._sources[index]
        if code != "ok":
            fault = check.fault_of(outcome, source, index)
            if self._stops or code in MACHINE_FAULTS:
                check.raise_fault(fault, source)
            self.skipped[index] = str(fault)
            warnings.warn(f"skipped {fault}", CodecWarning, stacklevel=2)
        elif outcome[2] not in self._remarks:
            self._remarks.add(outcome[2])
            warnings.warn(f"{check.describe_source(source, index)}: {outcome[2]}", CodecWarning, stacklevel=2)
        return code == "ok"
