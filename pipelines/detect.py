#!/usr/bin/env python3
"""Finds objects in JPEG 2000 videos with DETR, and writes the videos side by side with boxes on them.

Each frame is decoded once. Needs PyTorch, transformers, timm, Pillow and the j2kcuda package.
"""

import argparse
import colorsys
import functools
import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

try:
    import torch
    from PIL import Image, ImageDraw, ImageFont
    from transformers import AutoModelForObjectDetection

    import j2kcuda
except ModuleNotFoundError as missing:
    sys.exit(f"{__doc__}\nMissing: {missing.name}")

IMAGENET = "mean=0.485,0.456,0.406 std=0.229,0.224,0.225"
RGB_CAPS = "video/x-raw(memory:CUDAMemory),format=RGB,colorimetry=sRGB; video/x-raw,format=RGB,colorimetry=sRGB"
ENCODERS = {
    ".mj2": "j2kcudaenc backend={backend} quality=80 ! mj2mux",
    ".mp4": "videoconvert ! video/x-raw,format=I420 ! x264enc pass=qual quantizer=20 ! mp4mux",
}
LINE_WIDTH = 2

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Detection:
    label: int
    name: str
    score: float
    box: tuple[float, float, float, float]  # Left, top, right and bottom, as shares of the frame.


def describe_pipeline(arguments: argparse.Namespace) -> str:
    """The videos run side by side into each batch, which also keeps their frames."""
    backend = f"backend={arguments.backend}"
    sources = (
        f"{'j2kpackagesrc' if path.is_dir() else 'filesrc'} location={j2kcuda.quote(path)} "
        f'{"" if path.is_dir() else "! parsebin"} ! j2kcudadec {backend} ! capsfilter caps="{RGB_CAPS}" '
        f"! batch.sink_{index}"
        for index, path in enumerate(arguments.inputs)
    )
    return (
        f"{' '.join(sources)} cudatensorconvert name=batch {backend} batch-size={len(arguments.inputs)} "
        f"keep-frames=true width={arguments.size} height={arguments.size * 3 // 4} maintain-aspect-ratio=true "
        f"interpolation=antialias {IMAGENET}"
    )


def detect(model: torch.nn.Module, batch: j2kcuda.Batch, threshold: float) -> Iterator[list[Detection]]:
    """DETR is told where the padding is, and gives its boxes as shares of the rest."""
    pictures = torch.from_dlpack(batch)[: batch.count]
    mask = torch.zeros_like(pictures[:, 0], dtype=torch.long)
    for index, item in enumerate(batch.items):
        mask[index, : round(item.size[1] * item.scale[1]), : round(item.size[0] * item.scale[0])] = 1
    found = model.to(pictures.device)(pixel_values=pictures, pixel_mask=mask)
    best = found.logits.softmax(dim=-1)[..., :-1].max(dim=-1)  # The last class is "no object".
    centres, sizes = found.pred_boxes.split(2, dim=-1)
    corners = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1).clamp(0, 1)
    for labels, scores, boxes in zip(best.indices.tolist(), best.values.tolist(), corners.tolist(), strict=True):
        yield [
            Detection(label, model.config.id2label[label], score, tuple(box))
            for label, score, box in zip(labels, scores, boxes, strict=True)
            if score >= threshold
        ]


def colour_of(label: int) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(label * 0.618 % 1, 0.7, 255)
    return round(red), round(green), round(blue)


@functools.cache
def caption(text: str, colour: Colour, device: torch.device) -> torch.Tensor:
    font = ImageFont.load_default(14)
    image = Image.new("RGB", (math.ceil(font.getlength(text)) + 6, 18), colour)
    ImageDraw.Draw(image).text((3, 0), text, "black", font)
    return torch.frombuffer(bytearray(image.tobytes()), dtype=torch.uint8).view(image.height, -1, 3).to(device)


def draw(picture: torch.Tensor, detection: Detection) -> None:
    height, width, _ = picture.shape
    left, top, right, bottom = (
        round(share * side) for share, side in zip(detection.box, (width, height) * 2, strict=True)
    )
    label = caption(f"{detection.name} {detection.score:.0%}", colour_of(detection.label), picture.device)
    box = picture[top:bottom, left:right]
    for edge in (box[:LINE_WIDTH], box[-LINE_WIDTH:], box[:, :LINE_WIDTH], box[:, -LINE_WIDTH:]):
        edge[:] = label[0, 0]
    place = picture[max(top - len(label), 0) :, left:][: len(label), : label.shape[1]]
    place[:] = label[: len(place), : place.shape[1]]


class Mosaic:
    """The latest frame of each video, each in its own tile."""

    def __init__(self, videos: int, tile_width: int, device: str) -> None:
        self.columns = math.ceil(math.sqrt(videos))
        self.width, self.height = tile_width // 2 * 2, tile_width * 9 // 32 * 2
        rows = math.ceil(videos / self.columns)
        self.picture = torch.zeros(rows * self.height, self.columns * self.width, 3, dtype=torch.uint8, device=device)
        self.fresh: set[int] = set()

    def show(self, video: int, frame: j2kcuda.Frame, detections: list[Detection]) -> None:
        scale = min(self.width / frame.size[0], self.height / frame.size[1])
        width, height = (max(round(side * scale), 1) for side in frame.size)
        planes = torch.from_dlpack(frame).permute(2, 0, 1)[None].float()
        scaled = torch.nn.functional.interpolate(planes, (height, width), mode="bilinear", antialias=True)
        row, column = divmod(video, self.columns)
        tile = self.picture[row * self.height :, column * self.width :][: self.height, : self.width].zero_()
        picture = tile[(self.height - height) // 2 :, (self.width - width) // 2 :][:height, :width]
        picture[:] = scaled[0].permute(1, 2, 0).round()
        for detection in detections:
            draw(picture, detection)
        self.fresh.add(video)

    def write_to(self, writer: j2kcuda.Writer) -> None:
        """The writer reads the picture later, so the next one is drawn on a copy."""
        writer.write(self.picture)
        self.picture = self.picture.clone()
        self.fresh.clear()


def annotate(model: torch.nn.Module, arguments: argparse.Namespace) -> list[Counter[str]]:
    """Returns what was found in each video. The output has the frame rate of the first frame."""
    encoder = ENCODERS[arguments.output.suffix].format(backend=arguments.backend)
    totals: list[Counter[str]] = [Counter() for _ in arguments.inputs]
    mosaic = None
    with ExitStack() as stack:
        for batch in stack.enter_context(j2kcuda.tensors(describe_pipeline(arguments))):
            for item, detections in zip(batch.items, detect(model, batch, arguments.threshold), strict=True):
                assert item.frame is not None
                if mosaic is None:
                    mosaic = Mosaic(len(arguments.inputs), arguments.tile_width, item.frame.device)
                    sink = f"{encoder} ! filesink location={j2kcuda.quote(arguments.output)}"
                    writer = stack.enter_context(j2kcuda.Writer(sink, framerate=item.frame.framerate or 25))
                video = int(item.source.removeprefix("sink_"))
                if video in mosaic.fresh:
                    mosaic.write_to(writer)
                mosaic.show(video, item.frame, detections)
                totals[video].update(detection.name for detection in detections)
        if mosaic is None:
            raise j2kcuda.PipelineError("the inputs hold no frame")
        mosaic.write_to(writer)
    return totals


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+", metavar="VIDEO", help="a JPEG 2000 video, picture or package")
    parser.add_argument("-o", "--output", type=Path, required=True, help=f"a new file: {', '.join(ENCODERS)}")
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument(
        "--model", default="facebook/detr-resnet-50", help="a DETR on the Hugging Face hub, or a folder"
    )
    parser.add_argument("--threshold", type=float, default=0.9, help="the least score of a box that is drawn")
    parser.add_argument("--size", type=int, default=1066, help="the width of the model's input")
    parser.add_argument("--tile-width", type=int, default=960, help="the width of each video in the output")
    arguments = parser.parse_args()
    if arguments.output.suffix not in ENCODERS:
        parser.error(f"the output's name must end in one of {', '.join(ENCODERS)}")
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists already")
    if missing_inputs := [path for path in arguments.inputs if not path.exists()]:
        parser.error(f"{missing_inputs[0]} does not exist")
    if not all(64 <= width <= 8192 for width in (arguments.size, arguments.tile_width)):
        parser.error("--size and --tile-width must be from 64 to 8192")
    try:
        model = AutoModelForObjectDetection.from_pretrained(arguments.model).eval().requires_grad_(False)
        totals = annotate(model, arguments)
    except (j2kcuda.PipelineError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    for path, found in zip(arguments.inputs, totals, strict=True):
        print(f"{path}: {', '.join(f'{name} ({count})' for name, count in found.most_common()) or 'nothing'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
