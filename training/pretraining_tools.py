"""The data and the tokens of Inferable Number Prediction, for a training script of one's own."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import AddedToken

from numeracy.data.sources import WHOLE_FILE, open_data
from numeracy.io.tables import DataChoice
from numeracy.modeling.configuration_numeracy import CALCULATION
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_tables import CAPTION, CELL, MASK, ROW
from numeracy.models.loading import Model, Tokenizer, quiet_transformers
from numeracy.training.masking import with_inferable_numbers

# Each starts as a token that the model already knows in a like role, so a short run need not learn it.
MARKERS = {ROW: ";", CELL: "|", CAPTION: ":", MASK: "<extra_id_0>"}


def mine(
    data: DataChoice, *, split: str = "train", columns: Mapping[str, str] | None = None, locale: str | None = None
) -> Any:
    """Return a `Dataset` with a row for each number in a target that follows from its source.

    `source` is that source and then the sentence with the number masked, and `target` is the whole sentence. `type` and
    `expression` say how the number follows.

    Args:
        data: Sources and targets, or questions with contexts and answers, in any form that `train` takes.
        split: Which one to mine, where the data has several.
        columns: The data's own names for `source` and `target`, or for `question`, `context` and `answer`.
        locale: How the data writes numbers. By default `en`.
    """
    from datasets import Dataset  # Takes a second.

    opened = open_data(data, columns=columns)
    split = WHOLE_FILE if opened.splits == [WHOLE_FILE] else split
    examples = opened.examples(split, locale or "en", locale_was_chosen=locale is not None)
    if not (rows := with_inferable_numbers(examples, split, locale or "en")):
        raise NumeracyError(f"No number in the texts of {opened.name} follows from its source. Add rows.")
    fields = {"id": "id", "source": "context", "target": "answer", "type": "type", "expression": "expression"}
    return Dataset.from_dict({column: [getattr(row, name) for row in rows] for column, name in fields.items()})


def add_table_tokens(model: Model, tokenizer: Tokenizer) -> None:
    """Give the model and its tokenizer one token for the mask and for each table marker, where they lack it."""
    add_markers(model, tokenizer, list(MARKERS))
    if getattr(model.config, "number_decoder", None) == CALCULATION:
        model.store_vocabulary(tokenizer)


@torch.no_grad()
def add_markers(model: Model, tokenizer: Tokenizer, markers: Sequence[str]) -> None:
    known = tokenizer.get_vocab()
    new = [marker for marker in markers if marker not in known]
    if not new:
        return
    tokenizer.add_tokens([AddedToken(marker, lstrip=True, normalized=False, special=True) for marker in new], True)
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        with quiet_transformers(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    embeddings = model.get_input_embeddings().weight
    for marker in new:
        like = known.get(f"▁{MARKERS[marker]}", known.get(MARKERS[marker], tokenizer.unk_token_id or 0))
        embeddings[tokenizer.convert_tokens_to_ids(marker)] = embeddings[like]
