"""The demo's models, each loaded once."""

import os
from typing import NamedTuple

from numeracy.evaluation.predict import best_device
from numeracy.files.checkpoints import Model, Tokenizer, load_checkpoint
from numeracy.files.hub_access import shareable_name

Pair = tuple[Model, Tokenizer]
CALCULATOR = "Calculator"
_BUNDLED = {"Character": "genbert-character", "Digit-aware": "genbert-digit-aware", CALCULATOR: "calculator"}


class Models(NamedTuple):
    by_label: dict[str, Pair]
    own: str | None  # The label of the user's.


def load_models(own: str | os.PathLike[str] | None, trust_remote_code: bool) -> Models:
    label = None if own is None else f"Yours: {shareable_name(os.fspath(own))}"
    names = {**_BUNDLED, **({label: own} if label and own is not None else {})}
    pairs = {key: load_checkpoint(name, trust_remote_code=trust_remote_code) for key, name in names.items()}
    return Models({key: (model.to(best_device()), tokenizer) for key, (model, tokenizer) in pairs.items()}, label)
