"""The contrastive loss of Arithmetic-Based Pretraining, and the two public ways to add it.

The second view of a batch's numbers is made from the `input_ids` alone, so it holds nothing that they hide, such as a
masked number.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from decimal import Decimal
from functools import cache
from itertools import accumulate, count
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import torch
from accelerate.utils import gather_object
from torch import Tensor
from torch.utils.hooks import RemovableHandle
from transformers import Seq2SeqTrainer

from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.modeling.text_literals import separators_for
from numeracy.modeling.text_numbers import find_numbers
from numeracy.modeling.text_quantities import is_comparable
from numeracy.models.loading import Tokenizer
from numeracy.training.compat import StepWeighting

Span = tuple[int, int]  # The first token, and the one after the last.
_Item = TypeVar("_Item")

_SPACE_MARKS = "▁Ġ"


@cache
def _english() -> Any:
    import inflect  # Takes seconds to import.

    return inflect.engine()


def _verbalised(literal: str, value: Decimal) -> str:
    return str(_english().number_to_words(format(value, "f"), andword="")).replace(",", "")


def _exponent_mantissa(literal: str, value: Decimal) -> str:
    digits = "".join(map(str, value.as_tuple().digits)).rstrip("0") or "0"
    return f"{digits[0]}{'.' * (len(digits) > 1)}{digits[1:]}e{value.adjusted() if value else 0}"


POSITIVES: dict[str, Callable[[str, Decimal], str]] = {
    "subword": lambda literal, value: literal,
    "verbalised": _verbalised,
    "exponent_mantissa": _exponent_mantissa,
}


class ContrastivePair(NamedTuple):
    row: int
    anchor: Span
    view: int  # Only rows with a pair get a view, so this is not the row.
    positive: Span


class NumberViews:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._locale = tokenizer.init_kwargs.get("locale", "en")
        # The tokenizer splits digits before this model sees them. Asked directly, it still merges them.
        self._model = tokenizer.backend_tokenizer.model
        self._space = next(mark for mark in _SPACE_MARKS if self._model.token_to_id(mark) is not None)
        self._special = set(tokenizer.all_special_ids) | set(tokenizer.added_tokens_decoder)
        marks = separators_for(self._locale)
        self._literal = re.compile(
            rf"{re.escape(marks.decimal)}?[0-9]+(?:[{re.escape(marks.decimal + marks.thousands)}][0-9]+)*"
        )

    def of(self, rows: Sequence[Sequence[int]], positives: str) -> tuple[list[list[int]], list[ContrastivePair]]:
        """The rows with their numbers rewritten, and a pair of spans for each distinct number."""
        views: list[list[int]] = []
        pairs: list[ContrastivePair] = []
        seen: set[Decimal] = set()
        for row, ids in enumerate(rows):
            view: list[int] = []
            copied, pairs_before = 0, len(pairs)
            for (start, end), literal, written, value in self._numbers(ids):
                # The stock tokenizer would join the space before a number to its first digits.
                has_space = start > copied and self._model.id_to_token(ids[start - 1]) == self._space
                view += ids[copied : start - has_space]
                tokens = self._encode(POSITIVES[positives](literal, written), has_space)
                # A second pair of the same digits or value would make equal numbers each other's negatives.
                if not seen & {written, value}:
                    pairs.append(ContrastivePair(row, (start, end), len(views), (len(view), len(view) + len(tokens))))
                    seen |= {written, value}
                view += tokens
                copied = end
            if len(pairs) > pairs_before:
                views.append([*view, *ids[copied:]])
        return views, pairs

    def _numbers(self, ids: Sequence[int]) -> list[tuple[Span, str, Decimal, Decimal]]:
        """Each number's digits, as tokens, as text and by value, and its value with any multiplier."""
        pieces = [
            "\n" if index in self._special else self._model.id_to_token(index).replace(self._space, " ")
            for index in ids
        ]
        text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
        numbers = []
        for number in find_numbers(text, locale=self._locale):
            if not (literal := self._literal.search(text, number.start, number.end)):
                continue
            start, end = bisect_right(ends, literal.start()), bisect_left(ends, literal.end()) + 1
            # BART's token for the point of `(.5` has the bracket too, and stays as it is.
            start += pieces[start] != literal[0][0]
            written = find_numbers(literal[0], locale=self._locale)[0].value
            if is_comparable(written):
                numbers.append(((start, end), "".join(pieces[start:end]), written, number.value.copy_abs()))
        return numbers

    def _encode(self, text: str, has_space: bool) -> list[int]:
        words = [self._space * (has_space or index > 0) + word for index, word in enumerate(text.split())]
        return [token.id for word in words for token in self._model.tokenize(word)]


_COMBINED = "combined"
# Marks the batch of a process that has no rows left in a short step, but must keep pace with the others.
FILLER = "is_filler"


class _Share(NamedTuple):
    """A process's part in a batch."""

    gathered: Callable[[Any], list[Any]] = lambda own: [own]
    place: int = 0
    is_filler: bool = False


class _ContrastiveLoss:
    def __init__(self, model: Any, tokenizer: Tokenizer, positives: str) -> None:
        check_contrastive(model, tokenizer)
        # Takes seconds to import.
        from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

        self._views = NumberViews(tokenizer)
        self._positives = list(POSITIVES) if positives == _COMBINED else [positives]
        # As in the paper, the other numbers are negatives in both of their encodings.
        self._ranking = MultipleNegativesRankingLoss(None, directions=("query_to_doc", "query_to_query"))  # type: ignore[arg-type]

    def __call__(
        self, encoder: Any, inputs: dict[str, Any], states: Tensor, step: int, share: _Share, autocast: Any
    ) -> Tensor:
        """That of the whole batch, in each process that has a piece of it."""
        input_ids = inputs["input_ids"]
        present = inputs.get("attention_mask", torch.ones_like(input_ids)).bool()
        rows = [] if share.is_filler else [ids[mask].tolist() for ids, mask in zip(input_ids, present, strict=True)]
        # Whether a number is the first of its value depends on the rows of all earlier pieces.
        pieces, place = share.gathered(rows), share.place
        whole, first = [row for piece in pieces for row in piece], sum(map(len, pieces[:place]))
        views, pairs = self._views.of(whole, self._positives[step % len(self._positives)])
        # Words can outgrow BART's positions. A number that falls beyond them has no second view.
        room = getattr(encoder.config, "max_position_embeddings", None) or max(map(len, views), default=0)
        pairs = [pair for pair in pairs if pair.positive[1] <= room and first <= pair.row < first + len(rows)]

        own = states.new_zeros((2, 0, states.shape[-1]), dtype=torch.float32)
        if pairs:
            anchors = [(pair.row - first, pair.anchor) for pair in pairs]
            positives = [(pair.view - pairs[0].view, pair.positive) for pair in pairs]
            views = [view[:room] for view in views[pairs[0].view : pairs[-1].view + 1]]
            with autocast():
                view_states = _view_states(encoder, views, states.device)
            own = torch.stack(
                [
                    _pool(states[present], list(map(len, rows)), anchors),
                    _pool(view_states, list(map(len, views)), positives),
                ]
            )
        if len(pieces) > 1:
            encodings = [each.to(own.device) for each in share.gathered(own.detach().cpu())]
            # Each process gets the gradient of its own rows. Those should add up, but they will be averaged.
            encodings[place] = own.detach() + len(pieces) * (own - own.detach())
            own = torch.cat(encodings, 1)
        if own.shape[1] < 2:  # With no negatives there is nothing to rank.
            return own.new_zeros(())
        loss: Tensor = self._ranking.compute_loss_from_embeddings(list(own), None)  # type: ignore[arg-type]
        return loss


def _view_states(encoder: Any, views: list[list[int]], device: torch.device) -> Tensor:
    """The views' states one after another, without padding."""
    padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(view, device=device) for view in views], True, -1)
    # As embeddings, which get no digit places: this view is to be what the pretrained model knows.
    embedded = encoder.get_input_embeddings()(padded.clamp(min=0))
    states: Tensor = encoder(inputs_embeds=embedded, attention_mask=(padded >= 0).long())[0]
    return states[padded >= 0]


def add_contrastive_loss(
    model: Any, tokenizer: Tokenizer, *, contrastive_weight: float = 0.5, contrastive_positives: str = "subword"
) -> RemovableHandle:
    """Make the model's loss in training `(1 - w) * prediction + w * contrastive`, whichever trainer or loop calls it.

    The settings are those of `NumeracyTrainer`. Returns a handle, whose `remove()` takes the added loss off again.
    """
    _check_settings(contrastive_weight, contrastive_positives)
    contrastive, calls = _ContrastiveLoss(model, tokenizer, contrastive_positives), count()

    def with_it(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any], outputs: Any) -> None:
        if module.training:
            if outputs.get("loss") is None:
                raise NumeracyError(
                    "The model was given no labels, so it has no loss to add to. With label smoothing or a loss "
                    "function of your own, use NumeracyTrainer."
                )
            inputs = dict(zip(("input_ids", "attention_mask"), args, strict=False)) | kwargs
            states = outputs.encoder_last_hidden_state
            added = contrastive(module.get_encoder(), inputs, states, next(calls), _Share(), nullcontext)
            outputs["loss"] = (1 - contrastive_weight) * outputs.loss + contrastive_weight * added

    handle: RemovableHandle = model.register_forward_hook(with_it, with_kwargs=True)
    return handle


def _check_settings(weight: float, positives: str) -> None:
    if not 0 <= weight <= 1:
        raise NumeracyError(f"contrastive_weight is {weight}. Set it between 0 and 1.")
    if positives not in (choices := [*POSITIVES, _COMBINED]):
        raise NumeracyError(f"Unknown contrastive_positives {positives!r}. {suggest(positives, choices)}")


class NumeracyTrainer(StepWeighting, Seq2SeqTrainer):
    """A `Seq2SeqTrainer` whose loss is `(1 - w) * prediction + w * contrastive`. It logs both parts.

    The contrastive loss pulls each number's character-level encoding towards another encoding of it in the same
    context, and away from the batch's other numbers. It needs only ordinary `input_ids`. The batches of
    several processes count as one. Evaluation reports the prediction loss alone.

    Args:
        contrastive_weight: w. The default is the paper's equal weights, and 0 turns the contrastive loss off.
        contrastive_positives: The other encoding: `subword`, `verbalised`, `exponent_mantissa`, or `combined`,
            which takes them in turn from step to step.
    """

    def __init__(
        self, *args: Any, contrastive_weight: float = 0.5, contrastive_positives: str = "subword", **kwargs: Any
    ) -> None:
        _check_settings(contrastive_weight, contrastive_positives)
        super().__init__(*args, **kwargs)
        self.loss_is_scaled_for_ga = False
        self._weight = contrastive_weight
        self._parts: dict[int, list[list[float]]] = defaultdict(list)  # Both losses of each batch, by step.
        self.pieces: int = self.accelerator.num_processes  # Each so many processes, by rank, share one batch.
        self._filled = 1.0  # The share of this step's batches that are more than fillers.
        if contrastive_weight:
            self._contrastive = _ContrastiveLoss(self.model, self.processing_class, contrastive_positives)

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        size = self._size(inputs) if num_items_in_batch is not None else None
        is_filler, inputs = FILLER in inputs, {name: each for name, each in inputs.items() if name != FILLER}
        loss, outputs = super().compute_loss(model, inputs, return_outputs=True)
        if model.training:
            # Trainer averages the batches of a step equally, although they hold unequal numbers of labels.
            loss = loss if size is None else loss * (size / num_items_in_batch)
            if self._weight:
                encoder = self.accelerator.unwrap_model(self.model).get_encoder()
                share = _Share(self._gathered, self.accelerator.process_index % self.pieces, is_filler)
                states, step = outputs.encoder_last_hidden_state, self.state.global_step
                contrastive = self._contrastive(encoder, inputs, states, step, share, self.accelerator.autocast)
                contrastive = contrastive / self._filled
                parts = torch.stack([loss.mean().float(), contrastive]).detach()
                self._parts[self.state.global_step].append(self.accelerator.reduce(parts, "mean").tolist())
                loss = (1 - self._weight) * loss + self._weight * contrastive
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs and self._parts:
            means = torch.stack([torch.tensor(step).mean(0) for step in self._parts.values()]).mean(0)
            logs |= dict(zip(("prediction_loss", "contrastive_loss"), means.tolist(), strict=True))
            self._parts.clear()
        super().log(logs, *args, **kwargs)

    def step_weight(self, batches: list[Any], device: torch.device) -> Tensor | None:
        """The mean size of the batches of one step, over all processes."""
        if not batches or not batches[0].keys() & {"labels", "tables"}:
            return None
        # A batch's first piece is a filler only if all its pieces are, so that one answers for them.
        is_first = self.accelerator.process_index % self.pieces == 0
        filled = is_first * self.pieces * fmean(FILLER not in batch for batch in batches)
        own = torch.tensor([fmean(map(self._size, batches)), filled], device=device)
        everywhere: Tensor = self.accelerator.reduce(own, "mean")
        if self._weight:
            self._filled = everywhere[1].item()
        return everywhere[0].clamp(min=1e-9)

    def _size(self, batch: dict[str, Any]) -> int:
        """What the model's loss is a mean over: rows for a marginal likelihood, and otherwise label tokens."""
        if FILLER in batch:
            return 0
        if "tables" in batch:  # The calculator keeps the rows that have one apart.
            return len(batch["tables"]["programs"]) + len(batch.get("labels", ()))
        return len(batch["labels"]) if "answer_spans" in batch else int((batch["labels"] != -100).sum())

    def _gathered(self, own: _Item) -> list[_Item]:
        """From each process that shares this one's batch, by rank. All processes must call it together."""
        if self.pieces == 1:
            return [own]
        first = self.accelerator.process_index // self.pieces * self.pieces
        return list(gather_object([own])[first : first + self.pieces])


def check_contrastive(model: Any, tokenizer: Any) -> None:
    if getattr(model.config, "model_type", None) not in ("numeracy-bart", "numeracy-t5"):
        raise NumeracyError(
            "The contrastive loss is for a retrofitted BART or T5. Use one, or set contrastive_weight=0."
        )
    if tokenizer is None:
        raise NumeracyError("The contrastive loss needs the tokenizer. Pass it as processing_class.")
    if tokenizer.init_kwargs.get("number_format") != "character":
        raise NumeracyError(
            "The contrastive loss needs number_format=character. Use that, or set contrastive_weight=0."
        )


def _pool(tokens: Tensor, lengths: Sequence[int], spans: Sequence[tuple[int, Span]]) -> Tensor:
    """The mean state of each span. `tokens` holds the rows one after another, without padding."""
    offsets = torch.tensor([0, *lengths]).cumsum(0).tolist()
    bounds = torch.tensor(
        [(offsets[row] + start, offsets[row] + end) for row, (start, end) in spans], device=tokens.device
    )
    positions = torch.arange(len(tokens), device=tokens.device)
    inside = ((positions >= bounds[:, :1]) & (positions < bounds[:, 1:])).float()
    return inside @ tokens.float() / inside.sum(-1, keepdim=True)
