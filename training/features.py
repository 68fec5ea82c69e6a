"""Turns examples into what a model's `forward` takes."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Context
from pathlib import Path
from typing import Any

from transformers import DataCollatorForSeq2Seq

from numeracy.evaluation.calculating import is_calculator, writes_calculations
from numeracy.evaluation.encoding import Aligned, align_inputs, encode_targets
from numeracy.evaluation.prompting import is_causal
from numeracy.evaluation.scoring import report_cuts
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.files.text_files import read_text
from numeracy.modeling.answer_heads import NO_SPAN
from numeracy.modeling.architectures import BY_MODEL_TYPE
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.limits import LARGEST_EXPONENT
from numeracy.modeling.locales import separators_for
from numeracy.modeling.number_parser import parse_number
from numeracy.training.calculation import calculation_features
from numeracy.training.calculator.features import calculator_features
from numeracy.training.causal import causal_features
from numeracy.training.occurrences import occurrences
from numeracy.training.recipe import Recipe

_logger = logging.getLogger(__name__)

Features = list[dict[str, Any]]


def to_features(
    model: Model, tokenizer: Tokenizer, examples: Sequence[Example], recipe: Recipe, split: str
) -> tuple[Features, dict[str, Any]]:
    """The rows as token ids, and counts of those that were cut or cannot be learned."""
    if is_calculator(model):
        return calculator_features(model, tokenizer, examples, recipe.max_input_tokens, split)
    if writes_calculations(model):
        return calculation_features(model, tokenizer, examples, recipe, split)
    is_reader = BY_MODEL_TYPE[model.config.model_type].is_reader
    if recipe.significant_digits is not None:
        examples = [_rounded(example, recipe.significant_digits, model.config.locale) for example in examples]
    if is_causal(model):
        return causal_features(tokenizer, examples, recipe, split)
    targets = encode_targets(tokenizer, examples, recipe.max_target_tokens)
    features: Features = []
    cut_inputs = unreachable = 0
    for example, row, target in zip(
        examples, align_inputs(tokenizer, examples, recipe.max_input_tokens), targets, strict=True
    ):
        features.append({"input_ids": row.ids, "labels": target.ids})
        cut_inputs += row.truncated
        if is_reader:
            spans = features[-1]["answer_spans"] = find_answer_spans(row, example)
            unreachable += not spans and not model.can_produce(row.ids, target.ids)
    cut_targets = sum(target.truncated for target in targets)
    report_cuts(split, cut_inputs, len(examples), "inputs lost some of their context", "max_input_tokens")
    report_cuts(split, cut_targets, len(examples), "targets lost their end", "max_target_tokens")
    if unreachable:
        _logger.warning(
            "%s: no head can give the answer to %d of %d rows, so they teach nothing.",
            split,
            unreachable,
            len(examples),
        )
    return features, {
        "truncated_inputs": cut_inputs,
        "truncated_targets": cut_targets,
        "unreachable_answers": unreachable,
    }


def _rounded(example: Example, digits: int, locale: str) -> Example:
    """Digits that a model cannot yet predict are noise in its loss, and make greedy decoding end numbers early."""
    value = parse_number(example.answer, locale=locale)
    if value is None or abs(value.adjusted()) > LARGEST_EXPONENT:
        return example
    text = format(value.normalize(Context(prec=digits, rounding=ROUND_HALF_UP)), "f")
    return replace(example, answer=text.replace(".", separators_for(locale).decimal), answer_spans=())


def find_answer_spans(row: Aligned, example: Example) -> list[tuple[int, int]]:
    """The first and last token wherever the input shows an accepted answer."""
    answers = [answer[0] for answer in example.answer_spans if len(answer) == 1] or [example.answer]
    spans = set()
    for source, text in enumerate(row.texts):
        for start, end in (place for answer in answers for place in occurrences(answer, text)):
            inside = [
                (index, origin[2])
                for index, origin in enumerate(row.origins)
                if origin and origin[0] == source and origin[1] < end and origin[2] > start
            ]
            if inside and inside[-1][1] >= end:  # Or truncation has taken some of it.
                spans.add((inside[0][0], inside[-1][0]))
    return sorted(spans)


def with_masked_lm_text(features: Features, tokenizer: Tokenizer, train: Sequence[Example], recipe: Recipe) -> Features:
    """Pair each row with a piece of ordinary text: a line of `masked_lm_text`, or else a training passage."""
    if not recipe.masked_lm_weight:
        if recipe.masked_lm_text:
            raise NumeracyError("masked_lm_text has no effect while masked_lm_weight is 0. GenBERT's weight is 0.5.")
        return features
    if recipe.masked_lm_text:
        texts = [line for line in read_text(Path(recipe.masked_lm_text)).splitlines() if line.strip()]
        if not texts:
            raise NumeracyError(f"{recipe.masked_lm_text} is empty. Write a paragraph on each line.")
    else:
        texts = sorted({example.passage for example in train})
    random.Random(recipe.seed).shuffle(texts)
    room = recipe.max_input_tokens - 2
    pieces = [
        [tokenizer.cls_token_id, *ids[start : start + room], tokenizer.sep_token_id]
        for ids in tokenizer(texts[: len(features)], add_special_tokens=False, verbose=False)["input_ids"]
        for start in range(0, len(ids), room)
    ]
    return [row | {"text_ids": pieces[index % len(pieces)]} for index, row in enumerate(features)]


class Collator(DataCollatorForSeq2Seq):
    """Also pads the spans and the masked-LM text."""

    def __call__(self, features: Features, return_tensors: str | None = None) -> Any:
        for field, filler in (("answer_spans", (NO_SPAN, NO_SPAN)), ("text_ids", self.tokenizer.pad_token_id)):
            if field in features[0]:
                width = max(1, *(len(row[field]) for row in features))
                features = [row | {field: row[field] + [filler] * (width - len(row[field]))} for row in features]
        return super().__call__(features, return_tensors)  # type: ignore[no-untyped-call]
