"""The built-in datasets, by name."""

from collections.abc import Callable
from pathlib import Path

from numeracy.dataset_scripts import drop
from numeracy.dataset_scripts.built import BuiltDataset
from numeracy.dataset_scripts.contextual_bias import builder as contextual_bias
from numeracy.modeling.errors import NumeracyError, suggest

# A builder takes the publisher's files, if the user has them, and a seed.
BUILDERS: dict[str, Callable[[Path | None, int], BuiltDataset]] = {
    contextual_bias.NAME: contextual_bias.build,
    drop.NAME: drop.build,
}


def build_dataset(name: str, path: Path | None = None, seed: int = 0) -> BuiltDataset:
    if name not in BUILDERS:
        raise NumeracyError(f"Unknown dataset {name!r}. {suggest(name, BUILDERS)}")
    return BUILDERS[name](path, seed)
