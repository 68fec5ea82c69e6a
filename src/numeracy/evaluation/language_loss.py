"""A causal model's loss on given tokens."""

from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from numeracy.files.checkpoints import Model

IGNORED = -100


@torch.no_grad()
def mean_loss(model: Model, ids: Sequence[list[int]], labels: Sequence[list[int]], batch_size: int) -> float:
    """In nats for each token that is not `IGNORED`."""
    rows, was_training = sorted(zip(ids, labels, strict=True), key=lambda row: len(row[0])), model.training
    model.eval()
    total = count = 0.0
    for start in range(0, len(rows), batch_size):
        # Padding comes after a row's tokens, which cannot see it.
        inputs, wanted = (
            pad_sequence([torch.tensor(row[part]) for row in rows[start : start + batch_size]], True, filler)
            for part, filler in ((0, 0), (1, IGNORED))
        )
        counted = (wanted[:, 1:] != IGNORED).sum().item()
        mask = torch.ones_like(inputs, device=model.device)
        loss = model(input_ids=inputs.to(model.device), attention_mask=mask, labels=wanted.to(model.device)).loss
        total, count = total + loss.item() * counted, count + counted
    model.train(was_training)
    return total / count
