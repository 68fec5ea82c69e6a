"""Generates a model's answers in batches."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from tqdm.auto import tqdm

from numeracy.evaluation.calculating import as_text, in_batches, is_calculator, read_example
from numeracy.evaluation.encoding import (
    MAX_INPUT_TOKENS,
    MAX_TARGET_TOKENS,
    align_inputs,
    check_length_limit,
    encode_inputs,
    token_limit,
)
from numeracy.files.checkpoints import Model, Tokenizer, quiet_transformers
from numeracy.files.examples import Example
from numeracy.modeling.calculator_answers import MISSING_OPERAND, Answer
from numeracy.modeling.programs import UNANSWERABLE


class Prediction(NamedTuple):
    text: str
    input_truncated: bool
    unfinished: bool  # It reached the token limit without ending.
    calculated: Answer | None = None  # A calculator's answer, in which it may abstain from `text`.


class Decoding(NamedTuple):
    max_input_tokens: int = MAX_INPUT_TOKENS
    max_target_tokens: int = MAX_TARGET_TOKENS
    beams: int = 1
    batch_size: int = 32
    locale: str | None = None  # For a calculator, which can read any. By default the model's.


def trained_decoding(model: Model) -> Decoding:
    """The limits that a checkpoint was trained with."""
    positions = token_limit(model) or MAX_INPUT_TOKENS
    inputs, targets = (getattr(model.config, name, None) for name in ("max_input_tokens", "max_target_tokens"))
    if is_calculator(model):  # As when it is asked, it reads all that it has positions for.
        return Decoding(positions)
    beams = (targets and model.generation_config.num_beams) or 1
    return Decoding(inputs or min(MAX_INPUT_TOKENS, positions), targets or min(MAX_TARGET_TOKENS, positions), beams)


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def check_inputs(model: Model, tokenizer: Tokenizer, examples: Sequence[Example], limit: int) -> None:
    """Refuses now what `predict` would refuse later, such as an overlong question."""
    if is_calculator(model):
        for example in examples:
            read_example(model, tokenizer, example, limit)
    else:
        encode_inputs(tokenizer, examples, limit)


def predict(
    model: Model,
    tokenizer: Tokenizer,
    examples: Sequence[Example],
    decoding: Decoding,
    label: str | None = "Predicting",
) -> list[Prediction]:
    """A prediction for each example, in order."""
    check_length_limit(model, "max_input_tokens", decoding.max_input_tokens)
    was_training = model.training
    model.eval()
    try:
        return (_calculate if is_calculator(model) else _write)(model, tokenizer, examples, decoding, label)
    finally:
        model.train(was_training)


def _calculate(
    model: Model, tokenizer: Tokenizer, examples: Sequence[Example], decoding: Decoding, label: str | None
) -> list[Prediction]:
    locale = decoding.locale or model.config.locale
    problems = [read_example(model, tokenizer, example, decoding.max_input_tokens, locale) for example in examples]
    return [
        Prediction(
            UNANSWERABLE if verdict.objection == MISSING_OPERAND else as_text(verdict.answer, locale),
            verdict.answer.is_shortened,
            unfinished=False,
            calculated=model.settle(verdict),
        )
        for verdict in in_batches(model.verdicts, problems, decoding.batch_size, label)
    ]


def _write(
    model: Model, tokenizer: Tokenizer, examples: Sequence[Example], decoding: Decoding, label: str | None
) -> list[Prediction]:
    check_length_limit(model, "max_target_tokens", decoding.max_target_tokens)
    inputs = encode_inputs(tokenizer, examples, decoding.max_input_tokens)
    # Like lengths pad less. The longest go first, so that running out of memory shows at once.
    order = sorted(range(len(inputs)), key=lambda index: -len(inputs[index].ids))
    predictions: dict[int, Prediction] = {}
    end_token = tokenizer.sep_token_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
    with tqdm(total=len(order), desc=label, unit="row", leave=False, disable=None if label else True) as progress:
        for start in range(0, len(order), decoding.batch_size):
            batch = order[start : start + decoding.batch_size]
            outputs = _generate(model, tokenizer, [inputs[index].ids for index in batch], decoding)
            for index, (output, span) in zip(batch, outputs, strict=True):
                if span is None:
                    text = tokenizer.decode(output, skip_special_tokens=True, as_target=True)
                else:
                    text = next(align_inputs(tokenizer, [examples[index]], decoding.max_input_tokens)).text_between(
                        *span
                    )
                # The first token only starts the decoder, and BART uses its end token for that.
                unfinished = end_token not in output[1:]
                predictions[index] = Prediction(text.strip(), inputs[index].truncated, unfinished)
            progress.update(len(batch))
    return [predictions[index] for index in range(len(inputs))]


def _generate(
    model: Model, tokenizer: Tokenizer, ids: list[list[int]], decoding: Decoding
) -> list[tuple[list[int], tuple[int, int] | None]]:
    """Each row's output, and its place in the input if the model pointed at it."""
    with quiet_transformers():
        outputs = model.generate(
            **tokenizer.pad({"input_ids": ids}, padding_side="right", return_tensors="pt").to(model.device),
            max_new_tokens=decoding.max_target_tokens,
            num_beams=decoding.beams,
            do_sample=False,
            use_cache=True,
            # A stock summariser's settings would forbid 1000000 and every short answer.
            no_repeat_ngram_size=0,
            min_length=0,
            length_penalty=1.0,
            forced_eos_token_id=None,
            return_dict_in_generate=True,
        )
    spans = outputs["spans"].tolist() if "spans" in outputs else [(-1, -1)] * len(ids)
    return [
        (sequence, None if first < 0 else (first, last))
        for sequence, (first, last) in zip(outputs.sequences.tolist(), spans, strict=True)
    ]
