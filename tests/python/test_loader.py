"""j2kcuda.Loader."""

import itertools
import pickle

import numpy as np
import pytest
import torch
from pictures import host, jp2, noise, palette_boxes, scene

import j2kcuda
from j2kcuda._epoch import count_batches, plan_epoch

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def write(folder, arrays, **options):
    files = [folder / f"{number}.j2k" for number in range(len(arrays))]
    for file, coded in zip(files, j2kcuda.encode(list(arrays), **options), strict=True):
        file.write_bytes(coded)
    return files


def items_of(loader):
    for batch in loader:
        yield from zip(host(batch.images), batch.indices, batch.crops, batch.flipped, strict=True)


def cut(array, crop, is_flipped):
    x, y, width, height = crop
    return array[y : y + height, x : x + width][:, :: -1 if is_flipped else 1].transpose(2, 0, 1).copy()


def test_crops_flips_and_labels_belong_to_their_files(backend, tmp_path):
    arrays = [noise((40 + number, 70 - number, 3), seed=number) for number in range(23)]
    options = {"size": (24, 32), "random_crop": True, "flip": True, "mean": MEAN, "std": STD, "device": backend}
    loader = j2kcuda.Loader(write(tmp_path, arrays, tile=32), np.arange(23) * 10, batch_size=5, shuffle=True, **options)
    batches = list(loader)
    assert [len(labels) for _, labels in batches] == [5, 5, 5, 5, 3]
    assert len(loader) == 5
    assert all(batch.labels == [10 * index for index in batch.indices] for batch in batches)
    items = list(items_of(batches))
    assert sorted(item[1] for item in items) == list(range(23))
    assert {item[3] for item in items} == {False, True}
    assert len({item[2] for item in items}) > 15
    for image, index, crop, is_flipped in items:
        expected = (cut(arrays[index], crop, is_flipped) / 255 - np.reshape(MEAN, (3, 1, 1))) / np.reshape(
            STD, (3, 1, 1)
        )
        assert np.abs(image - expected).max() < 1e-5


@pytest.mark.parametrize("random_crop", [False, (0.2, 1.0), 150, 900])
def test_resized_crops_are_those_of_pytorch(backend, tmp_path, random_crop):
    """Leaving out wavelet levels is another filter than PyTorch's, so the picture is smooth."""
    arrays = [scene(300, 400, seed) for seed in range(4)]
    loader = j2kcuda.Loader(write(tmp_path, arrays), size=48, random_crop=random_crop, flip=True, device=backend)
    items = list(items_of(loader))
    assert len(items) == 4
    for image, index, crop, is_flipped in items:
        part = torch.from_numpy(cut(arrays[index], crop, is_flipped))[None] / 255
        expected = torch.nn.functional.interpolate(part, (48, 48), mode="bilinear", antialias=True)[0].numpy()
        assert np.abs(image - expected)[:, 1:-1, 1:-1].max() < 3 / 255
        if not isinstance(random_crop, tuple):
            assert crop[2:] == {False: (400, 300), 150: (150, 150), 900: (300, 300)}[random_crop]
        else:
            assert 0.19 < crop[2] * crop[3] / 120000 <= 1


def test_with_all_levels_any_picture_is_resized_as_by_pytorch(backend):
    array = noise((200, 200, 3))
    loader = j2kcuda.Loader([j2kcuda.encode(array)], size=32, auto_reduce=False, device=backend)
    (batch,) = pickle.loads(pickle.dumps(loader))
    whole = torch.from_numpy(array).permute(2, 0, 1)[None] / 255
    assert np.allclose(
        host(batch.images), torch.nn.functional.interpolate(whole, 32, mode="bilinear", antialias=True), atol=1e-5
    )


def test_a_band_that_is_only_taken_for_alpha_is_named(backend):
    with pytest.warns(j2kcuda.CodecWarning, match="taken for alpha"):
        list(j2kcuda.Loader([j2kcuda.encode(noise((8, 8, 2)))], size=8, device=backend))


def test_only_what_a_crop_needs_is_decoded(backend):
    """The end of the finest level is spoilt, which only an item of the full size can notice."""
    whole = j2kcuda.encode(noise((256, 256, 3)), coder="ht")
    spoilt = whole[:-600] + b"\xfe" * 598 + whole[-2:]
    with pytest.raises(j2kcuda.CodecError, match="block"):
        list(j2kcuda.Loader([spoilt], size=256, device=backend))
    (batch,) = j2kcuda.Loader([spoilt, whole], size=128, device=backend)
    assert np.array_equal(*host(batch.images))


def test_seed_and_epoch_fix_all_that_is_random(tmp_path):
    files = write(tmp_path, [noise((30, 30, 3))] * 12)

    def draws(loader):
        return [item[1:] for item in items_of(loader)]

    def make(seed):
        return j2kcuda.Loader(
            files, batch_size=4, shuffle=True, seed=seed, size=8, random_crop=True, flip=True, device="cpu"
        )

    loader, resumed = make(1), make(1)
    first, second = draws(loader), draws(loader)
    resumed.set_epoch(1)
    assert first == draws(make(1))
    assert first != second == draws(resumed)
    assert first != draws(make(2))


def test_shards_share_out_the_items_and_have_as_many_batches():
    for count, batch_size, shards in itertools.product(range(1, 30), (1, 2, 3, 8), (1, 2, 3, 4)):
        for drop_last in (False, True):
            plans = [plan_epoch(count, batch_size, (rank, shards), drop_last, None) for rank in range(shards)]
            assert [len(plan) for plan in plans] == [
                count_batches(count, batch_size, (rank, shards), drop_last) for rank in range(shards)
            ]
            sizes = {len(batch) for plan in plans for batch in plan}
            assert sizes <= ({batch_size} if drop_last else set(range(1, batch_size + 1)))
            taken = sorted(index for plan in plans for batch in plan for index in batch)
            assert len(set(taken)) == len(taken) if drop_last else taken == list(range(count))
            if drop_last or (batch_size > 1 and count >= shards):
                assert len({len(plan) for plan in plans}) == 1


def test_shuffled_shards_do_not_overlap(tmp_path):
    files = write(tmp_path, [noise((8, 8))] * 11)
    loaders = [
        j2kcuda.Loader(files, batch_size=2, shuffle=True, size=4, shard=(rank, 3), device="cpu") for rank in range(3)
    ]
    assert sorted(item[1] for loader in loaders for item in items_of(loader)) == list(range(11))


def test_a_bad_file_is_raised_or_skipped_by_name(backend, tmp_path):
    files = write(tmp_path, [np.full((16, 16, 3), number, np.uint8) for number in range(10)])
    files[1].write_bytes(b"")
    files[4].unlink()
    files[5].write_bytes(files[5].read_bytes()[:-12])
    options = {"batch_size": 2, "size": 8, "dtype": "uint8", "device": backend}
    with pytest.raises(j2kcuda.CodecError, match=r"1\.j2k: it is empty") as raised:
        list(j2kcuda.Loader(files, range(10), **options))
    assert raised.value.index == 1
    loader = j2kcuda.Loader(files, range(10), on_error="skip", **options)
    with pytest.warns(j2kcuda.CodecWarning, match=r"[145]\.j2k"):
        pairs = [
            (image.max(), label) for images, labels in loader for image, label in zip(host(images), labels, strict=True)
        ]
    assert pairs == [(number, number) for number in (0, 2, 3, 6, 7, 8, 9)]
    assert sorted(loader.skipped) == [1, 4, 5]


def test_pictures_of_different_kinds_share_a_batch(backend):
    grey, deep, indices, table = noise((16, 16)), noise((16, 16, 4), 12), noise((16, 16), 4), noise((16, 3))
    sources = [
        j2kcuda.encode(grey),
        j2kcuda.encode(deep, bits=12, container="file"),
        jp2(indices, 16, palette_boxes(table), bits=4),
    ]
    expected = np.stack([np.dstack([grey] * 3) / 255, deep[:, :, :3] / 4095, table[indices] / 255]).transpose(
        0, 3, 1, 2
    )
    for dtype, limit in (("float32", 1e-4), ("float16", 1e-3), ("bfloat16", 4e-3)):
        (batch,) = j2kcuda.Loader(sources, size=16, dtype=dtype, device=backend)
        assert batch.images.dtype == dtype
        assert np.abs(torch.from_dlpack(batch.images).float().cpu().numpy() - expected).max() < limit
    (batch,) = j2kcuda.Loader(sources[:1], size=16, channels=1, mean=0.5, std=0.5, device=backend)
    assert np.allclose(host(batch.images), grey[None, None] / 127.5 - 1, atol=1e-6)


def test_more_bands_than_an_item_holds_must_be_picked(backend):
    array = noise((16, 16, 13), 16)
    sources = [j2kcuda.encode(array)]
    with pytest.raises(j2kcuda.CodecError, match="13 bands"):
        list(j2kcuda.Loader(sources, size=16, device=backend))
    (batch,) = j2kcuda.Loader(sources, size=16, bands=[3, 2, 1], device=backend)
    assert np.allclose(host(batch.images)[0], array[:, :, [3, 2, 1]].transpose(2, 0, 1) / 65535, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mean": (123.675, 116.28, 103.53)}, "divide"),
        ({"std": (58.4, 57.1, 57.4)}, "divide"),
        ({"std": 0}, "zero"),
        ({"mean": (0.5, 0.5)}, "2 values"),
        ({"labels": [1, 2]}, "1 files, but 2 labels"),
        ({"shard": (2, 2)}, "shard"),
        ({"random_crop": (0.5, 2.0)}, "shares"),
        ({"size": 0}, "size"),
        ({"random_crop": 1}, "one pixel"),
        ({"flip": 0.1}, "flip"),
        ({"colorimetry": "blue"}, "colorimetry"),
        ({"dtype": "uint8", "mean": 0.5}, "integer"),
    ],
)
def test_bad_settings_are_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        j2kcuda.Loader(["a.jp2"], **options)
