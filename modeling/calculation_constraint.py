"""Holds `generate` to the calculation grammar, and keeps each output's probability under it."""

from collections.abc import Sequence
from math import inf, log

import torch
from torch import Tensor
from transformers import LogitsProcessor

from .calculation_grammar import Grammar, calculation_in
from .calculation_vocabulary import Vocabulary

# Beam search goes on until every beam has ended, long after those this far behind have ceased to matter.
_BEAM_MARGIN = log(200)

_Output = tuple[int, tuple[int, ...]]  # The input that it answers, and its tokens so far.


class CalculationConstraint(LogitsProcessor):
    """For one call of `generate`. It knows a beam by its tokens, so beams may change places."""

    def __init__(
        self,
        grammars: Sequence[Grammar],
        vocabulary: Vocabulary,
        ends: Sequence[int],
        *,
        constrained: bool,
        prunes_beams: bool,
    ) -> None:
        self._grammars, self._vocabulary, self._ends, self._constrained = grammars, vocabulary, list(ends), constrained
        self._margin = _BEAM_MARGIN if prunes_beams else inf
        self._best_ended = [-inf] * len(grammars)
        self._totals: dict[_Output, float] = {}
        self._ended: dict[_Output, float] = {}
        self._last_rows: dict[_Output, int] = {}
        self._last_log_probs = torch.empty(0, 0)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        each = len(input_ids) // len(self._grammars)
        outputs = [(row // each, tuple(ids)) for row, ids in enumerate(input_ids.tolist())]
        self._add_last_tokens(outputs)
        log_probs = torch.full_like(scores, -inf)
        narrowed: dict[int, list[int]] = {}
        for row, (source, ids) in enumerate(outputs):
            if self._totals[source, ids] < self._best_ended[source] - self._margin:
                continue
            text = self._vocabulary.decode(ids)
            if any(end in ids[1:] for end in self._ends):  # It only waits for the rest of the batch.
                narrowed[row] = self._ends
            elif self._constrained and (begun := calculation_in(text)) is not None:
                narrowed[row] = self._vocabulary.allowed(self._grammars[source], begun, self._ends) or self._ends
            else:
                log_probs[row] = scores[row]
                if self._constrained and not text.strip():
                    log_probs[row, self._vocabulary.false_starts] = -inf
                log_probs[row] = log_probs[row].log_softmax(-1)
        if narrowed:
            self._narrow(scores, narrowed, log_probs)
        for output, ending in zip(outputs, log_probs[:, self._ends].logsumexp(-1).tolist(), strict=True):
            self._ended[output] = self._totals[output] + ending
            self._best_ended[output[0]] = max(self._best_ended[output[0]], self._ended[output])
        self._last_rows, self._last_log_probs = {output: row for row, output in enumerate(outputs)}, log_probs
        return log_probs

    def log_prob(self, source: int, ids: Sequence[int], *, has_ended: bool) -> float:
        """Of an output's tokens, which come without the one that ends them."""
        output, parent = (source, tuple(ids)), (source, tuple(ids[:-1]))
        if not has_ended and parent in self._last_rows:  # Its last token was chosen after the last call.
            return self._totals[parent] + self._last_log_probs[self._last_rows[parent], ids[-1]].item()
        return self._ended.get(output, -inf) if has_ended else -inf

    def _add_last_tokens(self, outputs: list[_Output]) -> None:
        parents = {output: (output[0], output[1][:-1]) for output in outputs}
        grown = [output for output, parent in parents.items() if parent in self._last_rows]
        steps = self._last_log_probs[[self._last_rows[parents[each]] for each in grown], [ids[-1] for _, ids in grown]]
        self._totals |= dict.fromkeys(outputs, 0.0)
        for output, step in zip(grown, steps.tolist(), strict=True):
            self._totals[output] = self._totals[parents[output]] + step

    @staticmethod
    def _narrow(scores: Tensor, allowed: dict[int, list[int]], log_probs: Tensor) -> None:
        """Works on the few allowed tokens, since a pass over the vocabulary would cost a tenth of the model's step."""
        width = max(map(len, allowed.values()))
        tokens = torch.tensor([[*ids, *[-1] * (width - len(ids))] for ids in allowed.values()], device=scores.device)
        rows, present = tokens.new_tensor(list(allowed))[:, None].expand_as(tokens), tokens >= 0
        # A token that another processor has banned is still better than none.
        chosen = scores[rows, tokens].clamp(min=-1e4).masked_fill(~present, -inf).log_softmax(-1)
        log_probs[rows[present], tokens[present]] = chosen[present]
