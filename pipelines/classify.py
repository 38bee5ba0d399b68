#!/usr/bin/env python3
"""Names what JPEG 2000 pictures show, with a pretrained ImageNet model. Needs PyTorch, timm and the j2kcuda package."""

import argparse
import sys
from pathlib import Path

try:
    import timm
    import torch
    from timm.data import ImageNetInfo, resolve_model_data_config

    import j2kcuda
except ModuleNotFoundError as missing:
    sys.exit(f"{__doc__}\nMissing: {missing.name}")

BATCH_SIZE = 8


def describe_pipeline(files: list[Path], backend: str, model: torch.nn.Module) -> str:
    """The files run side by side into one batch. The decoders skip the wavelet levels that the model has no use for."""
    wanted = resolve_model_data_config(model)
    _, height, width = wanted["input_size"]
    sources = (
        f"filesrc location={j2kcuda.quote(file)} ! image/jp2 ! j2kcudadec backend={backend} auto-reduce=true "
        f"! batch.sink_{index}"
        for index, file in enumerate(files)
    )
    return (
        f"{' '.join(sources)} cudatensorconvert name=batch backend={backend} batch-size={len(files)} "
        f"width={width} height={height} interpolation=antialias normalize=mean-std "
        f"mean={','.join(map(str, wanted['mean']))} std={','.join(map(str, wanted['std']))}"
    )


def classify(files: list[Path], backend: str, model: torch.nn.Module) -> bool:
    """Returns whether every file could be read."""
    labels = ImageNetInfo()
    try:
        batches = list(j2kcuda.tensors(describe_pipeline(files, backend, model)))
        if sum(batch.count for batch in batches) < len(files):
            raise j2kcuda.PipelineError("it holds no picture")
    except j2kcuda.PipelineError as error:
        if len(files) > 1:
            return all([classify([file], backend, model) for file in files])
        print(f"{files[0]}: {error}", file=sys.stderr)
        return False
    for batch in batches:
        pictures = torch.from_dlpack(batch)[: batch.count]
        best = model.to(pictures.device)(pictures).softmax(dim=1).max(dim=1)
        for item, label, probability in zip(batch.items, best.indices.tolist(), best.values.tolist(), strict=True):
            file = files[int(item.source.removeprefix("sink_"))]
            print(f"{file}: {labels.index_to_description(label).split(',')[0]} ({probability:.0%})")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="PICTURE", help="a codestream, or a JP2 or JPH file")
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--model", default="hf_hub:timm/resnet18.a1_in1k", help="a timm model, or local-dir:FOLDER")
    arguments = parser.parse_args()
    model = timm.create_model(arguments.model, pretrained=True).eval().requires_grad_(False)
    groups = (arguments.files[first : first + BATCH_SIZE] for first in range(0, len(arguments.files), BATCH_SIZE))
    return 0 if all([classify(group, arguments.backend, model) for group in groups]) else 1


if __name__ == "__main__":
    sys.exit(main())
