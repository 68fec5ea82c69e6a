"""NumNet (Ran et al., 2019) on RoBERTa: a graph over the numbers, and a head for each kind of answer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import GenerationConfig, RobertaModel, RobertaPreTrainedModel
from transformers.utils import ModelOutput  # type: ignore[attr-defined]

from .configuration_numeracy import NumNetConfig
from .errors import LARGEST_EXPONENT
from .modeling_base import NumeracyModel, on_device
from .modeling_heads import (
    IMPOSSIBLE,
    NO_SPAN,
    Answers,
    AttentionPool,
    Segments,
    SpanHeads,
    SpanScores,
    ValueHead,
    assemble_answers,
    marginal_loss,
    states_at,
    two_layers,
)
from .places_encoder import DigitPlaceEncoder
from .text_literals import EXACT
from .tokenization_numbers import TokenNumber, TokenNumbers

# The sender is greater than the receiver or not, and each of the two is in the question or the passage.
EDGE_TYPES = 8


class Nodes(NamedTuple):
    """One node for each occurrence of a number, padded to the same count in every row."""

    positions: Tensor
    ranks: Tensor  # The order of the values, from exact decimals. Equal values have equal ranks.
    present: Tensor
    in_passage: Tensor

    @classmethod
    def of(cls, numbers: Sequence[Sequence[TokenNumber]], passage: Tensor) -> "Nodes":
        width = max(1, *map(len, numbers))
        table = []
        for row in numbers:
            ranks = {value: rank for rank, value in enumerate(sorted({number.value for number in row}))}
            table.append([(n.position, ranks[n.value], 1) for n in row] + [(0, 0, 0)] * (width - len(row)))
        positions, order, present = on_device(table, passage.device).unbind(-1)
        return cls(positions, order, present.bool(), passage.gather(-1, positions) & present.bool())

    def states(self, token_states: Tensor) -> Tensor:
        return states_at(token_states, self.positions)


class NumberGraph(nn.Module):
    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.relevance = nn.Linear(width, 1)
        self.own = nn.Linear(width, width)
        self.edges = nn.Linear(width, EDGE_TYPES * width, bias=False)

    def forward(self, states: Tensor, nodes: Nodes) -> Tensor:
        rows, count, width = states.shape
        # Indexed by row, receiver and sender.
        others = ~torch.eye(count, dtype=torch.bool, device=states.device)
        linked = nodes.present.unsqueeze(2) & nodes.present.unsqueeze(1) & others
        greater = nodes.ranks.unsqueeze(1) > nodes.ranks.unsqueeze(2)
        kinds = 4 * greater + 2 * nodes.in_passage.unsqueeze(1) + nodes.in_passage.unsqueeze(2)
        shares = linked / linked.sum(-1, keepdim=True).clamp(min=1)
        weights = (nn.functional.one_hot(kinds, EDGE_TYPES) * shares.unsqueeze(-1)).flatten(2)
        for _ in range(self.steps):
            messages = (self.edges(states) * self.relevance(states).sigmoid()).view(rows, count * EDGE_TYPES, width)
            states = (self.own(states) + weights.to(messages.dtype) @ messages).relu()
        return states


# What each of the sign head's classes multiplies by.
SIGNS = (0, 1, -1)
PERCENT_BASE = Decimal(100)


def matching_signs(values: Sequence[Decimal], answer: Decimal) -> list[tuple[int, int, int, int]]:
    """Each way to reach `answer` with two of the values, as (index, sign class, index, sign class)."""
    earlier: dict[Decimal, list[tuple[int, int]]] = defaultdict(list)
    matches = []
    for index, value in enumerate(values):
        terms = [(EXACT.multiply(value, SIGNS[sign]), sign) for sign in (1, 2)]
        for term, sign in terms:
            matches += [(*other, index, sign) for other in earlier.get(EXACT.subtract(answer, term), ())]
        for term, sign in terms:
            earlier[term].append((index, sign))
    return matches


def signed_sum(values: Sequence[Decimal], signs: Sequence[int]) -> Decimal:
    return reduce(
        EXACT.add, (EXACT.multiply(v, SIGNS[sign]) for v, sign in zip(values, signs, strict=True)), Decimal(0)
    )


_PASSAGE_SPAN, _QUESTION_SPAN, _COUNT, _NUMBER = range(4)
_COUNTS = 10


@dataclass
class NumNetOutput(ModelOutput):
    loss: Tensor | None = None
    # Log-probabilities of a passage span, a question span, a count and a computed number.
    logits: Tensor | None = None
    encoder_last_hidden_state: Tensor | None = None


class _HeadOutputs(NamedTuple):
    states: Tensor
    kinds: Tensor
    spans: SpanScores
    counts: Tensor
    number: Tensor  # The value head's output, or the log-probabilities of each operand's signs.
    operands: list[list[Decimal]]  # For the sign head: the constant, then the passage's numbers.


class NumNetEncoder(DigitPlaceEncoder, RobertaModel):
    config: NumNetConfig


class NumNet(NumeracyModel, RobertaPreTrainedModel):
    """Takes `tokenizer(question, passage)`, and finds the numbers in `input_ids` itself."""

    config: NumNetConfig

    def __init__(self, config: NumNetConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.roberta = (NumNetEncoder if config.digit_places else RobertaModel)(config, add_pooling_layer=False)
        self.node_input = nn.Linear(2 * width, width)
        self.graph = NumberGraph(width, config.graph_steps)
        self.graph_norm = nn.LayerNorm(width)
        self.passage_pool, self.question_pool, self.number_pool = (AttentionPool(width) for _ in range(3))
        self.answer_type = two_layers(3 * width, width, 4)
        self.span_heads = SpanHeads(width)
        self.count_head = two_layers(4 * width, width, _COUNTS)
        if config.number_decoder == "signs":
            self.constant = nn.Embedding(1, width)
            self.sign_head = two_layers(4 * width, width, len(SIGNS))
        else:
            self.value_head = ValueHead(4 * width, config)
        self._numbers = TokenNumbers(config.number_pieces or {}, config.locale)
        # It decodes nothing, so transformers gives it none. But tools expect one wherever there is a generate.
        self.generation_config = GenerationConfig()
        self.post_init()

    def get_encoder(self, modality: str | None = None) -> nn.Module:
        return self.roberta

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        answer_spans: Tensor | None = None,
        **kwargs: Any,
    ) -> NumNetOutput:
        """The loss is the marginal likelihood of all ways to the answer, plus the value head's absolute error.

        Args:
            labels: The answer, from `tokenizer(text_target=...)`.
            answer_spans: `(batch, spans, 2)`: the first and last token wherever the input shows the answer,
                padded with -1. Without them, only answers that are numbers are learned.
        """
        heads = self._run_heads(input_ids, attention_mask)
        loss = None if labels is None else self._loss(heads, labels, answer_spans)
        return NumNetOutput(loss=loss, logits=heads.kinds, encoder_last_hidden_state=heads.states)

    @torch.no_grad()
    def generate(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, return_dict_in_generate: bool = False, **_: Any
    ) -> Any:
        """Token ids of the answers. Nothing is decoded step by step, so decoding options have no effect."""
        heads = self._run_heads(input_ids, attention_mask)
        kinds = heads.kinds.argmax(-1)
        spans = heads.spans.best(kinds.clamp(max=_QUESTION_SPAN))
        spans = spans.masked_fill((kinds > _QUESTION_SPAN).unsqueeze(-1), NO_SPAN)
        if self.config.number_decoder == "signs":
            signs = heads.number.argmax(-1).tolist()
            values = [signed_sum(row, chosen[: len(row)]) for row, chosen in zip(heads.operands, signs, strict=True)]
        else:
            values = self.value_head.values(heads.number)
        written = []
        for kind, count, value in zip(kinds.tolist(), heads.counts.argmax(-1).tolist(), values, strict=True):
            # A signed sum is exact, so it keeps all its decimals.
            decimals = LARGEST_EXPONENT if self.config.number_decoder == "signs" else self.config.answer_decimals
            tokens = self._numbers.write(Decimal(count) if kind == _COUNT else value, decimals)
            written.append([*tokens, self.config.separator_token_id])
        sequences = assemble_answers(written, spans, input_ids, self.config)
        return Answers(sequences, spans) if return_dict_in_generate else sequences

    def can_produce(self, input_ids: list[int], labels: list[int]) -> bool:
        """Whether some head other than the span heads could give this answer."""
        answer = self._numbers.answer(labels)
        if answer is None or self.config.number_decoder != "signs" or answer in range(_COUNTS):
            return answer is not None
        passage = input_ids[input_ids.index(self.config.separator_token_id) :]
        return bool(matching_signs([PERCENT_BASE, *(number.value for number in self._numbers.read(passage))], answer))

    def prepare_inputs_for_generation(self, *args: Any, **kwargs: Any) -> Any:
        """Never called, but peft's sequence-to-sequence wrapper expects to find it."""
        raise NotImplementedError("NumNet does not decode step by step.")

    _prepare_encoder_decoder_kwargs_for_generation = prepare_inputs_for_generation

    def _run_heads(self, input_ids: Tensor, attention_mask: Tensor | None) -> _HeadOutputs:
        attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        segments = Segments.of(input_ids, attention_mask, self.config)
        # RoBERTa derives these from input_ids, which it does not see once the places are added.
        positions = attention_mask.long().cumsum(-1) * attention_mask + (self.config.pad_token_id or 0)
        layers = self.roberta(
            input_ids,
            attention_mask=attention_mask,
            position_ids=positions,
            token_type_ids=torch.zeros_like(input_ids),
            output_hidden_states=True,
        ).hidden_states

        numbers = [self._numbers.read(row) for row in input_ids.tolist()]
        nodes = Nodes.of(numbers, segments.passage)
        reasoned = self.graph(self.node_input(torch.cat([nodes.states(layer) for layer in layers[-2:]], -1)), nodes)
        # Only the passage's nodes are written back.
        update = (reasoned * nodes.in_passage.unsqueeze(-1)).to(layers[-1].dtype)
        states = self.graph_norm(layers[-1].scatter_add(1, nodes.positions.unsqueeze(-1).expand_as(update), update))

        passage = self.passage_pool(states, segments.passage)
        summary = torch.cat(
            [passage, self.question_pool(states, segments.question), states_at(states, segments.first)], -1
        )
        number_states = nodes.states(states)
        with_numbers = torch.cat([summary, self.number_pool(number_states, nodes.in_passage)], -1)
        operands: list[list[Decimal]] = []
        if self.config.number_decoder == "signs":
            for row, flags in zip(numbers, nodes.in_passage.tolist(), strict=True):
                operands.append(
                    [PERCENT_BASE, *(number.value for number, flag in zip(row, flags, strict=False) if flag)]
                )
            number = self._sign_scores(number_states, summary, nodes)
        else:
            number = self.value_head(with_numbers)
        return _HeadOutputs(
            states,
            self.answer_type(summary).float().log_softmax(-1),
            self.span_heads(states, passage, segments),
            self.count_head(with_numbers).float().log_softmax(-1),
            number,
            operands,
        )

    def _sign_scores(self, number_states: Tensor, summary: Tensor, nodes: Nodes) -> Tensor:
        """Log-probabilities for the constant and then the passage's numbers, in their order."""
        passage_first = (~nodes.in_passage).long().argsort(dim=-1, stable=True)
        ordered = number_states.gather(1, passage_first.unsqueeze(-1).expand_as(number_states))
        states = torch.cat([self.constant(passage_first[:, :1] * 0).to(ordered.dtype), ordered], 1)
        logits: Tensor = self.sign_head(torch.cat([states, summary.unsqueeze(1).expand(-1, states.shape[1], -1)], -1))
        return logits.float().log_softmax(-1)

    def _loss(self, heads: _HeadOutputs, labels: Tensor, spans: Tensor | None) -> Tensor:
        answers = [self._numbers.answer(row) for row in labels.tolist()]
        impossible = heads.kinds.new_full((), IMPOSSIBLE)
        pointed = impossible.expand(len(labels), 2) if spans is None else heads.spans.log_likelihood(spans)
        counts = on_device([int(answer or 0) if answer in range(_COUNTS) else -1 for answer in answers], labels.device)
        counted = torch.where(counts >= 0, heads.counts.gather(-1, counts.clamp(min=0)[:, None])[:, 0], impossible)
        if self.config.number_decoder == "signs":
            rows = zip(heads.number, heads.operands, answers, strict=True)
            computed, value_loss = torch.stack([_sign_likelihood(*row) for row in rows]), impossible * 0
        else:
            # A regression has no likelihood, so it counts as certain for a number, and has a loss of its own.
            computed = on_device([IMPOSSIBLE if answer is None else 0.0 for answer in answers], labels.device)
            value_loss = self.value_head.errors(heads.number, answers).mean()
        ways = torch.cat([pointed, counted.unsqueeze(-1), computed.unsqueeze(-1)], -1)
        return marginal_loss(heads.kinds + ways).mean() + value_loss


def _sign_likelihood(scores: Tensor, operands: list[Decimal], answer: Decimal | None) -> Tensor:
    """The total log-probability of the assignments that give `answer`."""
    matches = [] if answer is None else matching_signs(operands, answer)
    if not matches:
        return scores.new_full((), IMPOSSIBLE)
    first, first_sign, second, second_sign = on_device(matches, scores.device).unbind(-1)
    gain = scores - scores[:, :1]  # Of giving a number a sign instead of a zero.
    return scores[: len(operands), 0].sum() + (gain[first, first_sign] + gain[second, second_sign]).logsumexp(0)
