"""j2kcuda.info, decode and encode."""

import gc
import io
import os
import pickle
import re
import shutil
import signal
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import need
from pictures import box, host, jp2, noise, palette_boxes, scene

import j2kcuda


def on(device, array):
    return torch.from_numpy(array).to(device)


@pytest.mark.parametrize("coder", ["classic", "ht"])
@pytest.mark.parametrize(
    ("shape", "bits", "signed"),
    [
        ((37, 53), 8, False),
        ((37, 53), 16, True),
        ((20, 70), 12, True),
        ((9, 5), 1, False),
        ((1, 1, 3), 8, False),
        ((33, 47, 2), 7, True),
        ((33, 47, 3), 16, True),
        ((33, 47, 4), 10, False),
        ((40, 31, 13), 16, False),
        ((40, 31, 13), 15, True),
        ((6, 7, 300), 8, False),
    ],
)
def test_round_trips_are_exact(backend, coder, shape, bits, signed):
    array = noise(shape, bits, signed)
    for container in ("codestream", "file"):
        coded = j2kcuda.encode(on(backend, array), bits=bits, coder=coder, container=container)
        info = j2kcuda.info(coded)
        assert (info.shape, info.dtype, info.bits, info.signed) == (shape, array.dtype.name, bits, signed)
        assert (info.coder, info.container, info.reversible) == (coder, container, True)
        decoded = j2kcuda.decode(coded, device=backend)
        assert (decoded.shape, decoded.dtype, decoded.device[:3]) == (shape, array.dtype.name, backend[:3])
        assert np.array_equal(host(decoded), array)
        assert j2kcuda.encode(decoded, coder=coder, container=container) == coded


@pytest.mark.parametrize("signed", [False, True])
def test_openjpeg_reads_our_bands(backend, tmp_path, signed):
    need("openjpeg-tools", shutil.which("opj_decompress"), "no opj_decompress")
    array = noise((40, 31, 13), 16, signed)
    (tmp_path / "in.jp2").write_bytes(j2kcuda.encode(on(backend, array), container="file"))
    subprocess.run(
        ["opj_decompress", "-i", tmp_path / "in.jp2", "-o", tmp_path / "out.rawl"], check=True, capture_output=True
    )
    assert np.array_equal(np.fromfile(tmp_path / "out.rawl", array.dtype).reshape(13, 40, 31), array.transpose(2, 0, 1))


def test_each_array_of_a_list_keeps_its_depth(backend):
    coded = [j2kcuda.encode(noise((8, 8), bits), bits=bits) for bits in (12, 10)]
    assert j2kcuda.encode(j2kcuda.decode(coded, device=backend)) == coded


def test_a_colorimetry_corrects_the_file(backend):
    coded = jp2(np.full((8, 8, 3), (16, 128, 128), np.uint8), 18)
    assert [host(j2kcuda.decode(coded, colorimetry=name, device=backend)).max() for name in (None, "bt709")] == [16, 0]


def test_a_file_of_bands_is_valid(tmp_path):
    jpylyzer = pytest.importorskip("jpylyzer.jpylyzer")
    for bands in (2, 13):
        (tmp_path / "a.jp2").write_bytes(j2kcuda.encode(noise((8, 8, bands)), container="file"))
        assert jpylyzer.checkOneFile(str(tmp_path / "a.jp2")).findtext("isValid") == "True"


def test_any_strides_are_encoded(backend):
    array = noise((24, 30, 5), 12)
    tensor = on(backend, array.astype(np.int32))
    views = [
        tensor[2:20:3, 1::2, :3],
        tensor.permute(1, 0, 2),
        tensor.permute(2, 0, 1).contiguous().permute(1, 2, 0),
        tensor[:, :, 2],
        tensor[:1, :, ::2],
        tensor[:, 3:4],
        tensor[:, :, :1].expand(24, 30, 3),
    ]
    for view in views:
        assert np.array_equal(host(j2kcuda.decode(j2kcuda.encode(view, bits=13), device=backend)), view.cpu())
    for view in (array[::-1], array[:, :, 2::-1], np.asfortranarray(array), memoryview(array)):
        assert np.array_equal(j2kcuda.decode(j2kcuda.encode(view), device="cpu"), view)


@pytest.mark.parametrize(
    ("value", "dtype", "bits"),
    [(4096, "u2", 12), (2048, "i2", 12), (-2049, "i2", 12), (2, "u1", 1), (1 << 20, "i4", 16)],
)
def test_a_sample_that_does_not_fit_is_an_error(backend, value, dtype, bits):
    good = np.zeros((70, 90, 3), dtype)
    bad = good.copy()
    bad[69, 89, 2] = value
    with pytest.raises(j2kcuda.CodecError, match=f"array 1: a sample lies outside .* {bits} ") as raised:
        j2kcuda.encode([on(backend, good), on(backend, bad)], bits=bits)
    assert raised.value.index == 1


@pytest.mark.parametrize("coder", ["classic", "ht"])
@pytest.mark.parametrize("bands", [3, 13])
def test_lossy_encoding(backend, coder, bands):
    array = np.concatenate([scene(120, 160, seed) for seed in range(5)], -1)[:, :, :bands].astype(np.int16) * 8 - 1000
    for options in ({"max_bytes": 1500 * bands}, {"quality": 90}):
        coded = j2kcuda.encode(on(backend, array), bits=12, coder=coder, **options)
        assert len(coded) <= 2000 * bands if "quality" in options else len(coded) <= options["max_bytes"]
        assert 0 < np.abs(host(j2kcuda.decode(coded, device=backend)) - array).mean() < 6


def test_every_kind_of_source(backend, tmp_path):
    array = noise((10, 12))
    coded = j2kcuda.encode(array)
    path = tmp_path / os.fsdecode(b"caf\xe9 100%.j2k")
    path.write_bytes(coded)
    sources = [coded, bytearray(coded), memoryview(coded), np.frombuffer(coded, np.uint8), path, str(path)]
    for source in [*sources, io.BytesIO(coded)]:
        assert np.array_equal(host(j2kcuda.decode(source, device=backend)), array)
    assert len(j2kcuda.decode(iter(sources), device=backend)) == 6
    assert len(j2kcuda.decode(np.array([str(path)] * 2), device=backend)) == 2
    assert j2kcuda.decode([], device=backend) == []


def test_region_reduce_and_bands(backend):
    array = noise((70, 90, 5), 12)
    coded = j2kcuda.encode(array, bits=12, tile=32)
    for bands in ([4, 0], [1, 1, 3], 2, range(5)):
        part = j2kcuda.decode(coded, region=(31, 7, 40, 900), bands=bands, device=backend)
        assert np.array_equal(host(part), array[7:, 31:71, bands])
    half = host(j2kcuda.decode(coded, reduce=1, device=backend))
    assert half.shape == (35, 45, 5)
    assert np.array_equal(
        host(j2kcuda.decode(coded, reduce=1, region=(20, 10, 30, 40), device=backend)), half[5:25, 10:25]
    )
    rgb = noise((20, 20, 3))
    assert np.array_equal(host(j2kcuda.decode(j2kcuda.encode(rgb), bands=2, device=backend)), rgb[:, :, 2])


def test_a_palette_of_any_width_is_applied(backend):
    indices, table = noise((21, 34), 4), noise((16, 6), seed=1)
    coded = jp2(indices, 16, palette_boxes(table), bits=4)
    assert np.array_equal(host(j2kcuda.decode(coded, device=backend)), table[indices])
    assert np.array_equal(host(j2kcuda.decode(coded, bands=[5], device=backend)), table[indices, 5])
    assert np.array_equal(host(j2kcuda.decode(coded, color="as-coded", device=backend)), indices)
    with pytest.raises(j2kcuda.CodecError, match="palette"):
        j2kcuda.decode(coded, reduce=1, device=backend)


@pytest.mark.parametrize("bands", [3, 4, 6])
def test_declared_ycbcr_becomes_rgb_of_its_depth_beside_the_other_bands(backend, bands):
    array = noise((21, 34, bands), 10)
    matrix = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])
    expected = np.concatenate([np.clip((array[:, :, :3] - [0, 512, 512]) @ matrix.T, 0, 1023), array[:, :, 3:]], -1)
    coded = jp2(array, 18, bits=10)
    assert np.abs(host(j2kcuda.decode(coded, device=backend)) - expected).max() <= 0.51
    picked = host(j2kcuda.decode(coded, bands=[-1 % bands, 1], region=(3, 2, 9, 9), device=backend))
    assert np.abs(picked - expected[2:11, 3:12, [-1, 1]]).max() <= 0.51
    assert np.array_equal(host(j2kcuda.decode(coded, color="as-coded", device=backend)), array)


def test_the_declared_order_of_colours_is_applied(backend):
    array = noise((8, 9, 3))
    order = box(b"cdef", struct.pack(">10H", 3, 0, 0, 3, 1, 0, 2, 2, 0, 1))
    assert np.array_equal(host(j2kcuda.decode(jp2(array, 16, order), device=backend)), array[:, :, ::-1])


@pytest.mark.parametrize("space", [0, 12, 16, 17])
def test_auto_neither_drops_nor_rescales_a_band(backend, space):
    array = noise((8, 9, 13), 11)
    assert np.array_equal(host(j2kcuda.decode(jp2(array, space, bits=11), device=backend)), array)


def test_srgb_fills_the_type_and_says_which_bands_it_shows(backend):
    array = noise((8, 9, 13), 12)
    coded = j2kcuda.encode(array, bits=12)
    shown = host(j2kcuda.decode(coded, color="srgb", bands=[3, 2, 1], device=backend))
    assert np.abs(shown - array[:, :, [3, 2, 1]] / 4095 * 65535).max() <= 0.51
    with pytest.warns(j2kcuda.CodecWarning, match="of its 13 bands"):
        j2kcuda.decode(coded, color="srgb", device=backend)


def test_out_takes_single_arrays_lists_and_stacks(backend):
    arrays = noise((3, 20, 30, 3), 12)
    coded = j2kcuda.encode(list(arrays), bits=12)
    canvas = torch.full((24, 40, 3), -1, dtype=torch.int16, device=backend)
    assert j2kcuda.decode(coded[0], out=(view := canvas[2:22, 5:35])) is view
    assert np.array_equal(view.cpu(), arrays[0])
    assert (canvas == -1).sum() == canvas.numel() - view.numel()
    planar = torch.zeros((3, 3, 20, 30), dtype=torch.int32, device=backend)
    assert j2kcuda.decode(coded, out=(stack := planar.permute(0, 2, 3, 1))) is stack
    assert np.array_equal(stack.cpu(), arrays)
    listed = [np.zeros((20, 30, 3), np.uint16) for _ in coded]
    j2kcuda.decode(coded, out=listed)
    assert np.array_equal(listed, arrays)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.zeros((20, 31), np.uint16), r"shape \(20, 31\), but the picture has \(20, 30\)"),
        (np.zeros((20, 30), np.uint8), "out is uint8, but the picture needs uint16"),
        (np.zeros((20, 30), np.int16), "out is int16"),
        (np.zeros((20, 30), np.float32), "integers"),
        (np.zeros((20, 60), np.uint16)[:, ::2], "no gaps"),
        (np.zeros((20, 30), np.uint16)[::-1], "no gaps"),
        (read_only(np.zeros((20, 30), np.uint16)), "writable"),
    ],
)
def test_an_unfit_out_is_refused_untouched(out, message):
    with pytest.raises((TypeError, ValueError), match=message):
        j2kcuda.decode(j2kcuda.encode(noise((20, 30), 16)), out=out)
    assert not out.any()


def test_bad_sources_keep_their_places(backend, tmp_path):
    arrays = [noise((16, 16), seed=seed) for seed in range(300)]
    sources = j2kcuda.encode(arrays)
    (tmp_path / "empty.jp2").touch()
    bad = {0: b"", 5: tmp_path / "empty.jp2", 6: tmp_path / "gone.jp2", 7: tmp_path, 100: b"no picture" * 9}
    bad |= {200: sources[200][:-40], 299: sources[0] + sources[1]}
    for index, source in bad.items():
        with pytest.raises((j2kcuda.CodecError, FileNotFoundError), match=f"picture 1|{re.escape(str(tmp_path))}"):
            j2kcuda.decode([sources[1], source, sources[2]], device=backend)
        sources[index] = source
    with pytest.warns(j2kcuda.CodecWarning) as warned:
        decoded = j2kcuda.decode(sources, device=backend, on_error="skip")
    assert len(warned) == len(bad)
    for index, (array, expected) in enumerate(zip(decoded, arrays, strict=True)):
        assert array is None if index in bad else np.array_equal(host(array), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"region": (0, 0, 0, 4)},
        {"region": (-1, 0, 4, 4)},
        {"region": (99, 0, 4, 4)},
        {"region": (1, 2)},
        {"reduce": 9},
        {"bands": [1]},
        {"bands": []},
        {"color": "rgb"},
        {"on_error": "ignore"},
        {"max_pixels": 10},
    ],
)
def test_bad_arguments(options):
    with pytest.raises(ValueError, match="region|window|reduce|bands|color|on_error|pixels"):
        j2kcuda.decode(j2kcuda.encode(noise((16, 16))), device="cpu", **options)


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((4, 4)),
        np.zeros((4, 4), int),
        np.zeros((4, 4), ">u2"),
        np.zeros(4, "u1"),
        np.zeros((0, 4), "u1"),
        np.zeros((4, 4), "i4"),
        "a.png",
    ],
)
def test_what_cannot_be_encoded_says_why(array):
    with pytest.raises((TypeError, ValueError), match="integers|byte order|shape|empty|bits="):
        j2kcuda.encode(array)


def bytes_read():
    return int(re.search(r"rchar: (\d+)", Path("/proc/self/io").read_text())[1])


@pytest.mark.parametrize("container", ["codestream", "file"])
def test_a_small_region_reads_little_of_a_tiled_file(backend, tmp_path, container):
    array = noise((2048, 2048))
    (path := tmp_path / "large").write_bytes(j2kcuda.encode(array, coder="ht", tile=256, container=container))
    j2kcuda.decode(path, region=(0, 0, 1, 1), device=backend)
    before = bytes_read()
    assert j2kcuda.info(path).tile == (256, 256)
    part = j2kcuda.decode(path, region=(1000, 1270, 50, 20), device=backend)
    assert bytes_read() - before < path.stat().st_size / 8
    assert np.array_equal(host(part), array[1270:1290, 1000:1050])


def test_arrays_speak_the_protocols_without_a_copy(backend):
    array = j2kcuda.decode(j2kcuda.encode(noise((5, 6))), device=backend)
    tensor = torch.from_dlpack(array)
    if backend == "cpu":
        assert np.asarray(array).ctypes.data == tensor.data_ptr()
        assert np.array(array).ctypes.data != tensor.data_ptr()
        assert array.tobytes() == noise((5, 6)).tobytes()
        assert np.array_equal(pickle.loads(pickle.dumps(array)), tensor)
        assert not hasattr(array, "__cuda_array_interface__")
    else:
        assert array.__cuda_array_interface__["data"][0] == tensor.data_ptr()
        assert torch.equal(torch.as_tensor(array, device="cuda"), tensor)
        with pytest.raises(TypeError, match='device="cpu"'):
            np.asarray(array)
    del array
    gc.collect()
    j2kcuda.empty_cache()
    j2kcuda.decode([j2kcuda.encode(noise((5, 6), seed=1))] * 20, device=backend)
    assert np.array_equal(tensor.cpu(), noise((5, 6)))


def test_queued_work_on_any_stream_is_respected(gpu):
    first, second = noise((256, 256)), noise((256, 256), seed=1)
    coded = j2kcuda.encode([first, second])
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.from_dlpack(j2kcuda.decode(coded[0]))
        copy = tensor.clone()
        torch.cuda._sleep(10**9)
        copy.copy_(tensor)
        del tensor
        for _ in range(20):
            j2kcuda.decode([coded[1]] * 4)
        assert np.array_equal(copy.cpu(), first)
        torch.cuda._sleep(10**8)
        copy.fill_(7)
        assert (np.asarray(j2kcuda.decode(j2kcuda.encode(copy), device="cpu")) == 7).all()
        torch.cuda._sleep(10**8)
        copy.fill_(9)
        assert np.array_equal(j2kcuda.decode(coded[1], out=copy).cpu(), second)


def test_threads_decode_together_and_python_runs_meanwhile(backend):
    arrays = [noise((300, 300), seed=seed) for seed in range(8)]
    coded = j2kcuda.encode(arrays)
    with ThreadPoolExecutor(4) as pool:
        for array, decoded in zip(
            arrays, pool.map(lambda each: j2kcuda.decode([each] * 3, device=backend), coded), strict=True
        ):
            assert np.array_equal(host(decoded[2]), array)
    # With so long an interval, only a call that releases the GIL lets the other thread run.
    interval, go, ran = sys.getswitchinterval(), threading.Event(), []
    (thread := threading.Thread(target=lambda: ran.append(go.wait()))).start()
    sys.setswitchinterval(100)
    try:
        go.set()
        j2kcuda.decode(coded * 4, device=backend)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def run_python(program):
    start = "import j2kcuda, os\ncoded = open(os.environ['PICTURE'], 'rb').read()\n"
    return subprocess.Popen(
        [sys.executable, "-c", start + program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@pytest.fixture
def picture(tmp_path, monkeypatch):
    (tmp_path / "a.j2k").write_bytes(j2kcuda.encode(noise((256, 256))))
    monkeypatch.setenv("PICTURE", str(tmp_path / "a.j2k"))


@pytest.mark.parametrize(
    ("before", "said"), [("info(coded)", "(256, 256)"), ("decode(coded, device='cpu')", '"spawn"')]
)
def test_a_fork_works_or_raises(picture, before, said):
    program = f"j2kcuda.{before}\nif os.fork() == 0: print(j2kcuda.decode(coded, device='cpu').shape)\nelse: os.wait()"
    assert said in run_python(program).communicate(timeout=60)[0]


def test_without_a_gpu_the_default_device_gives_advice(picture, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    program = "print(len(j2kcuda.encode(j2kcuda.decode(coded, device='cpu'))) == len(coded))\n"
    program += "j2kcuda.decode(coded, on_error='skip')"
    said = run_python(program).communicate(timeout=60)[0]
    assert "True" in said
    assert 'device="cpu" works' in said


def test_a_daemon_thread_lets_the_process_end(picture, backend):
    loop = f"lambda: [j2kcuda.decode([coded] * 9, device='{backend}') and 0 for _ in iter(int, 1)]"
    child = run_python(f"import threading, time\nthreading.Thread(target={loop}, daemon=True).start()\ntime.sleep(1)")
    assert (child.communicate(timeout=60)[0], child.returncode) == ("", 0)


def test_ctrl_c_ends_a_long_call(picture, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    program = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\nprint(flush=True)\n"
    child = run_python(program + "j2kcuda.decode([coded] * 100000, device='cpu')")
    try:
        child.stdout.readline()
        time.sleep(1)
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate(timeout=30)[0]
    finally:
        child.kill()
