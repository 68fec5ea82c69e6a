"""Weights at six bits each, so that the calculator fits in the package and needs no download.

Each group of 64 values in a matrix has one scale. Whatever does not divide into groups stays in float16.
"""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from numeracy.files.atomic import write_bytes
from numeracy.modeling.errors import check_format_version

FILE_NAME = "packed.safetensors"
FORMAT_VERSION = 1
_GROUP = 64
_LEVELS = 31  # On each side of zero.
_SCALES = ".scales"


def save_packed(weights: Mapping[str, Tensor], folder: Path) -> None:
    write_bytes(folder / FILE_NAME, save(pack(weights), {"format_version": str(FORMAT_VERSION)}))


def pack(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    packed = {}
    for name, weight in weights.items():
        if weight.dim() != 2 or weight.shape[1] % _GROUP:
            packed[name] = weight.half().contiguous()
            continue
        groups = weight.float().contiguous().unflatten(1, (-1, _GROUP))
        scales = (groups.abs().amax(-1, keepdim=True) / _LEVELS).clamp(min=1e-7).half()
        codes = ((groups / scales).round().clamp(-_LEVELS, _LEVELS) + _LEVELS).to(torch.uint8)
        # A group's last quarter is spread over the two spare bits of the other three.
        *kept, spread = codes.chunk(4, -1)
        packed[name] = torch.cat([part | (spread >> 2 * index) << 6 for index, part in enumerate(kept)], -1)
        packed[name + _SCALES] = scales
    return packed


def load_packed(folder: Path) -> dict[str, Tensor]:
    with safe_open(folder / FILE_NAME, "pt") as file:
        check_format_version(int(file.metadata()["format_version"]), FORMAT_VERSION, str(folder))
    return unpack(load_file(folder / FILE_NAME))


def unpack(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Whatever was never packed passes through."""
    weights = {name: each.float() if each.dtype == torch.half else each for name, each in stored.items()}
    return {
        name: _unpacked(weight, weights[name + _SCALES]) if name + _SCALES in weights else weight
        for name, weight in weights.items()
        if not name.endswith(_SCALES)
    }


def _unpacked(packed: Tensor, scales: Tensor) -> Tensor:
    first, second, third = (part >> 6 for part in packed.chunk(3, -1))
    codes = torch.cat([packed & 63, first | second << 2 | third << 4], -1)
    return ((codes.float() - _LEVELS) * scales.float()).flatten(1)
