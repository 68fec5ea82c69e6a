"""What every dataset builder returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

DEFAULT_CONFIG = "default"

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class BuiltDataset:
    name: str
    # By config, then by split. Rows are made on demand, since scoring never needs the training split.
    configs: Mapping[str, Mapping[str, Callable[[], Rows]]]
    details: dict[str, Any]  # How it was built, for its card and manifest.
