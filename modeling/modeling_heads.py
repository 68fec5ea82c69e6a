"""The parts that GenBERT and NumNet share: span heads, the value head, and the marginal likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput  # type: ignore[attr-defined]

from .modeling_base import on_device

# Finite, because the gradient of logsumexp over nothing but -inf is NaN.
IMPOSSIBLE = -1e7
NO_SPAN = -1
_LARGEST_LOG = 60.0  # Keeps a wild log value finite in float32.
_WIDEST_POWER = 9  # The square of the largest scale over the smallest has to be finite too.


@dataclass
class Answers(ModelOutput):
    """What `generate` returns with `return_dict_in_generate=True`."""

    sequences: Tensor | None = None
    # The first and last input token of each answer that is a span, and -1 for other answers.
    spans: Tensor | None = None
    # From step-by-step decoding, if they were asked for.
    scores: tuple[Tensor, ...] | None = None
    logits: tuple[Tensor, ...] | None = None


class Segments(NamedTuple):
    question: Tensor
    passage: Tensor
    first: Tensor  # The index of each row's first token, which left padding moves.

    @classmethod
    def of(cls, input_ids: Tensor, attention_mask: Tensor, config: Any) -> "Segments":
        """Found from the separators, since both models leave every token type at zero."""
        separator = input_ids == config.separator_token_id
        text = attention_mask.bool() & ~separator & (input_ids != config.start_token_id)
        in_question = separator.cumsum(-1) == 0
        return cls(text & in_question, text & ~in_question, attention_mask.long().argmax(-1))


def masked_log_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.float().masked_fill(~mask, IMPOSSIBLE).log_softmax(-1).masked_fill(~mask, IMPOSSIBLE)


def states_at(states: Tensor, positions: Tensor) -> Tensor:
    """Each row's state at its one position, or at each of its several."""
    index = positions.reshape(len(states), -1, 1).expand(-1, -1, states.shape[-1])
    return states.gather(1, index).view(*positions.shape, -1)


def two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.LayerNorm(hidden), nn.Linear(hidden, outputs))


class AttentionPool(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        weights = masked_log_softmax(self.score(states).squeeze(-1), mask).exp()
        return (weights.unsqueeze(1).to(states.dtype) @ states).squeeze(1)


class SpanScores(NamedTuple):
    """Log-probabilities of each token as start and as end, within the passage (0) and the question (1)."""

    start: Tensor  # (batch, 2, tokens)
    end: Tensor

    def log_likelihood(self, spans: Tensor) -> Tensor:
        """The total over all the `(batch, spans, 2)` that match the answer, for each of the two sources."""
        first, last = (index.clamp(min=0).unsqueeze(1).expand(-1, 2, -1) for index in spans.unbind(-1))
        each = self.start.gather(-1, first) + self.end.gather(-1, last)
        return each.masked_fill((spans[..., 0] == NO_SPAN).unsqueeze(1), IMPOSSIBLE).logsumexp(-1)

    def best(self, source: Tensor) -> Tensor:
        """The likeliest span of each row in its `source`, or -1 where that text is empty."""
        rows = torch.arange(len(source), device=source.device)
        best_start, first = self.start[rows, source].cummax(-1)
        score, last = (best_start + self.end[rows, source]).max(-1)
        spans = torch.stack([first[rows, last], last], -1)
        return spans.masked_fill((score <= IMPOSSIBLE).unsqueeze(-1), NO_SPAN)


class SpanHeads(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.passage = nn.Linear(width, 2)
        self.question = two_layers(2 * width, width, 2)

    def forward(self, states: Tensor, passage_vector: Tensor, segments: Segments) -> SpanScores:
        with_passage = torch.cat([states, passage_vector.unsqueeze(1).expand_as(states)], -1)
        logits = torch.stack([self.passage(states), self.question(with_passage)], 1)
        mask = torch.stack([segments.passage, segments.question], 1)
        return SpanScores(*(masked_log_softmax(side, mask) for side in logits.unbind(-1)))


class ValueHead(nn.Module):
    """Predicts the answer as one real number: itself, or its signed logarithm sign(x) * ln(1 + |x|).

    Unlike the plain logarithm, that is defined for zero and for negative answers.

    At one scale, a linear output loses every answer that is small beside the largest. So with `answer_powers`, its
    inputs have scales from the smallest answer to the largest, and its error is relative.
    """

    def __init__(self, inputs: int, config: Any) -> None:
        super().__init__()
        self.config = config
        self.hidden = nn.Sequential(nn.Linear(inputs, config.hidden_size), nn.GELU())
        self.output = nn.Linear(config.hidden_size, 1)

    def forward(self, features: Tensor) -> Tensor:
        powers = self.config.answer_powers
        hidden = self.hidden(features) if powers is None else self.hidden[0](features)
        with torch.autocast(features.device.type, enabled=False):  # bfloat16 has under three digits.
            if powers is None:
                raw: Tensor = self.output(hidden.to(self.output.weight.dtype))
                return raw.squeeze(-1).float()
            scales = torch.logspace(powers[0], powers[1], hidden.shape[-1], device=hidden.device)
            # A large unit has to be off for a small answer. GELU is never quite off, and ReLU would stay off for good.
            return (nn.functional.softplus(hidden.float(), beta=4) * scales) @ self.output.weight[0].float()

    @torch.no_grad()
    def fit_scales(self, answers: Sequence[Decimal]) -> None:
        """For a regression head that has not been trained yet."""
        powers = sorted(min(max(answer.adjusted(), -_WIDEST_POWER), _WIDEST_POWER) for answer in answers if answer)
        powers = powers or [0]
        self.config.answer_powers = [powers[len(powers) // 100], powers[-1 - len(powers) // 1000] + 1]
        self.config.needs_format(2)
        # Large units of both signs would have to cancel, so only as many start negative as the answers call for.
        share = sum(answer < 0 for answer in answers) / max(len(answers), 1)
        negatives = (torch.arange(self.output.in_features + 1) * share).round().diff()
        self.output.weight.copy_(self.output.weight.abs() * (1 - 2 * negatives).to(self.output.weight))

    def errors(self, raw: Tensor, answers: Sequence[Decimal | None]) -> Tensor:
        """Each row's absolute error on the head's own scale. Zero without a number."""
        target = torch.tensor([float(answer or 0) for answer in answers], dtype=torch.float64)
        if self.config.answer_powers is not None:
            smallest = 10.0 ** self.config.answer_powers[0]
            raw, target = (raw / smallest).asinh(), (target / smallest).asinh()
        else:
            target = target.sign() * target.abs().log1p() if self._is_log else target / self.config.answer_scale
        has_number = on_device([answer is not None for answer in answers], raw.device)
        return (raw - on_device(target.tolist(), raw.device)).abs() * has_number

    def values(self, raw: Tensor) -> list[Decimal]:
        raw = raw.cpu().double()
        values = (
            raw.sign() * raw.abs().clamp(max=_LARGEST_LOG).expm1() if self._is_log else raw * self.config.answer_scale
        )
        return [Decimal(value) for value in values.tolist()]

    @property
    def _is_log(self) -> bool:
        return bool(self.config.number_decoder == "log_value")


def marginal_loss(log_likelihoods: Tensor) -> Tensor:
    """Each row's loss, given the log-probability of each way to its answer. A row with none teaches nothing."""
    total = log_likelihoods.logsumexp(-1)
    return -total * (total > IMPOSSIBLE / 2)


def assemble_answers(written: Sequence[Sequence[int]], spans: Tensor, input_ids: Tensor, config: Any) -> Tensor:
    """Sequences as `generate` returns them. A row's span, if it has one, wins over the tokens written for it."""
    rows = []
    for tokens, (first, last), ids in zip(written, spans.tolist(), input_ids.tolist(), strict=True):
        answer = tokens if first == NO_SPAN else [*ids[first : last + 1], config.separator_token_id]
        rows.append([config.start_token_id, *answer])
    width = max(map(len, rows))
    return input_ids.new_tensor([row + [config.pad_token_id] * (width - len(row)) for row in rows])
