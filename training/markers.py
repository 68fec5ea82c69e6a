"""Gives a model one token for each table marker and for the mask, if its data uses them."""

from collections.abc import Sequence

import torch
from transformers import AddedToken

from numeracy.files.checkpoints import Model, Tokenizer, quiet_transformers
from numeracy.files.examples import Example
from numeracy.modeling.linear_tables import CAPTION, CELL, MASK, ROW

# Each starts as a token that the model already knows in a like role, so a short run need not learn it.
_LIKE = {ROW: ";", CELL: "|", CAPTION: ":", MASK: "<extra_id_0>"}


@torch.no_grad()
def add_markers(model: Model, tokenizer: Tokenizer, examples: Sequence[Example]) -> None:
    known = tokenizer.get_vocab()
    new = [marker for marker in _LIKE if marker not in known and any(marker in each.context for each in examples)]
    if not new:
        return
    tokenizer.add_tokens([AddedToken(marker, lstrip=True, normalized=False, special=True) for marker in new], True)
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        with quiet_transformers(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    embeddings = model.get_input_embeddings().weight
    for marker in new:
        like = known.get(f"▁{_LIKE[marker]}", known.get(_LIKE[marker], tokenizer.unk_token_id))
        embeddings[tokenizer.convert_tokens_to_ids(marker)] = embeddings[like]
