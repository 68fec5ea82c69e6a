"""Generates a model's answers in batches."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache

from numeracy.evaluation.batching import in_batches
from numeracy.evaluation.calculating import BATCH_TOKENS, as_text, is_calculator, read_example
from numeracy.evaluation.encoding import (
    MAX_INPUT_TOKENS,
    MAX_TARGET_TOKENS,
    align_inputs,
    check_length_limit,
    encode_inputs,
    token_limit,
)
from numeracy.evaluation.prompting import fitted_prompt, is_causal
from numeracy.files.checkpoints import Model, Tokenizer, quiet_transformers
from numeracy.files.examples import Example
from numeracy.modeling.calculator_answers import MISSING_OPERAND, UNFINISHED, Answer, Verdict
from numeracy.modeling.configuration_numeracy import calculates
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.programs import UNANSWERABLE
from numeracy.modeling.prompts import reply_text

_TOKENS_A_ROUND = 16


class Prediction(NamedTuple):
    text: str
    input_truncated: bool
    unfinished: bool  # It reached the token limit without ending.
    calculated: Answer | None = None  # From a model that calculates, which may abstain from `text`.


class Decoding(NamedTuple):
    max_input_tokens: int = MAX_INPUT_TOKENS
    max_target_tokens: int = MAX_TARGET_TOKENS
    beams: int = 1
    batch_size: int = 32
    locale: str | None = None  # For a model that calculates, which can read any. By default the model's.
    shots: Sequence[Example] = ()  # Solved examples that come before each question.


def trained_decoding(model: Model) -> Decoding:
    """The limits that a checkpoint was trained with."""
    positions = token_limit(model) or MAX_INPUT_TOKENS
    inputs, targets = (getattr(model.config, name, None) for name in ("max_input_tokens", "max_target_tokens"))
    if is_calculator(model):  # As when it is asked, it reads all that it has positions for.
        return Decoding(positions)
    if is_causal(model):  # Its positions are shared between the two.
        targets = targets or min(MAX_TARGET_TOKENS, positions // 4)
        inputs = inputs or min(MAX_INPUT_TOKENS, positions - targets)
    targets = targets or (model.generation_config.max_new_tokens if calculates(model.config) else None)
    beams = (targets and model.generation_config.num_beams) or 1
    return Decoding(inputs or min(MAX_INPUT_TOKENS, positions), targets or min(MAX_TARGET_TOKENS, positions), beams)


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def check_inputs(model: Model, tokenizer: Tokenizer, examples: Sequence[Example], decoding: Decoding) -> None:
    """Refuses now what `predict` would refuse later, such as an overlong question."""
    if calculates(model.config):
        for example in examples:
            read_example(model, tokenizer, example, decoding.max_input_tokens, decoding.locale)
    else:
        _inputs(model, tokenizer, examples, decoding)


def check_lengths(model: Model, inputs: int, targets: int) -> None:
    check_length_limit(model, "max_input_tokens", inputs)
    check_length_limit(model, "max_target_tokens", targets)
    if is_causal(model):
        check_length_limit(model, "max_input_tokens plus max_target_tokens", inputs + targets)


def predict(
    model: Model,
    tokenizer: Tokenizer,
    examples: Sequence[Example],
    decoding: Decoding,
    label: str | None = "Predicting",
) -> list[Prediction]:
    """A prediction for each example, in order."""
    check_length_limit(model, "max_input_tokens", decoding.max_input_tokens)
    with evaluating(model):
        return (_calculate if calculates(model.config) else _write)(model, tokenizer, examples, decoding, label)


@contextmanager
def evaluating(model: Model) -> Iterator[None]:
    """Without dropout, which a model that its owner is training has on."""
    was_training = model.training
    model.eval()
    try:
        yield
    finally:
        model.train(was_training)


def _calculate(
    model: Model, tokenizer: Tokenizer, examples: Sequence[Example], decoding: Decoding, label: str | None
) -> list[Prediction]:
    locale = decoding.locale or model.config.locale
    return [
        Prediction(
            UNANSWERABLE if verdict.objection == MISSING_OPERAND else as_text(verdict.answer, locale),
            verdict.answer.is_shortened,
            unfinished=verdict.objection == UNFINISHED,
            calculated=model.settle(verdict),
        )
        for verdict in verdicts(model, tokenizer, examples, decoding, label)
    ]


def verdicts(
    model: Model, tokenizer: Tokenizer, examples: Sequence[Example], decoding: Decoding, label: str | None
) -> list[Verdict]:
    """For a model that calculates."""
    problems = [read_example(model, tokenizer, each, decoding.max_input_tokens, decoding.locale) for each in examples]
    run = model.verdicts
    if not is_calculator(model):
        check_lengths(model, decoding.max_input_tokens, decoding.max_target_tokens)
        run = partial(run, max_new_tokens=decoding.max_target_tokens, num_beams=decoding.beams, use_cache=True)
    with quiet_transformers():
        return in_batches(run, problems, decoding.batch_size, label, BATCH_TOKENS)


class _Input(NamedTuple):
    ids: list[int]
    truncated: bool
    example: Example


def _inputs(model: Model, tokenizer: Tokenizer, examples: Sequence[Example], decoding: Decoding) -> list[_Input]:
    limit = decoding.max_input_tokens
    rows: Sequence[Any]
    if is_causal(model) or decoding.shots:
        rows = [fitted_prompt(tokenizer, example, limit, decoding.shots) for example in examples]
    else:
        rows = encode_inputs(tokenizer, examples, limit)
    return [_Input(row.ids, row.truncated, example) for row, example in zip(rows, examples, strict=True)]


def _write(
    model: Model, tokenizer: Tokenizer, examples: Sequence[Example], decoding: Decoding, label: str | None
) -> list[Prediction]:
    check_lengths(model, decoding.max_input_tokens, decoding.max_target_tokens)
    if is_causal(model):
        run = partial(_continue, model, tokenizer, decoding, _end_tokens(model, tokenizer))
    else:
        run = partial(_decode, model, tokenizer, decoding)
    return in_batches(run, _inputs(model, tokenizer, examples, decoding), decoding.batch_size, label)


def _decode(model: Model, tokenizer: Tokenizer, decoding: Decoding, rows: list[_Input]) -> list[Prediction]:
    inputs = tokenizer.pad({"input_ids": [row.ids for row in rows]}, padding_side="right", return_tensors="pt")
    outputs = _generate(model, inputs, decoding)
    spans = outputs["spans"].tolist() if "spans" in outputs else [(-1, -1)] * len(rows)
    end_token = tokenizer.sep_token_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
    predictions = []
    for row, output, span in zip(rows, outputs.sequences.tolist(), spans, strict=True):
        if span[0] < 0:
            text = tokenizer.decode(output, skip_special_tokens=True, as_target=True)
        else:  # The model pointed at its input.
            text = next(align_inputs(tokenizer, [row.example], decoding.max_input_tokens)).text_between(*span)
        # The first token only starts the decoder, and BART uses its end token for that.
        predictions.append(Prediction(text.strip(), row.truncated, end_token not in output[1:]))
    return predictions


def _continue(
    model: Model, tokenizer: Tokenizer, decoding: Decoding, ends: list[int], rows: list[_Input]
) -> list[Prediction]:
    predictions = []
    for row, output in zip(rows, _continuations(model, decoding, ends, [row.ids for row in rows]), strict=True):
        end = next((index for index, token in enumerate(output) if token in ends), None)
        text, ended_line = reply_text(tokenizer, output[:end])
        predictions.append(Prediction(text, row.truncated, end is None and not ended_line))
    return predictions


def _continuations(model: Model, decoding: Decoding, ends: list[int], prompts: list[list[int]]) -> list[list[int]]:
    """In rounds, after which finished rows leave the batch. Or one rambling reply would cost as much for every row."""
    # By hand, since a stock tokenizer may have no padding token.
    padded = pad_sequence([torch.tensor(ids) for ids in prompts], True, -1, padding_side="left").to(model.device)
    ids, mask = padded.masked_fill(padded < 0, ends[0]), (padded >= 0).long()
    written: dict[int, list[int]] = {}
    active, left, resume = list(range(len(prompts))), decoding.max_target_tokens, dict[str, Any]()
    in_rounds = decoding.beams == 1 and not model.generation_config.cache_implementation
    while active and left:
        tokens = min(left, _TOKENS_A_ROUND) if in_rounds else left
        inputs, this_round = {"input_ids": ids, "attention_mask": mask}, decoding._replace(max_target_tokens=tokens)
        outputs = _generate(model, inputs, this_round, eos_token_id=ends, pad_token_id=ends[0], **resume)
        written.update(zip(active, outputs.sequences[:, padded.shape[1] :].tolist(), strict=True))
        going = [at for at, row in enumerate(active) if written[row][-1] not in ends]
        ids, active, left = outputs.sequences[going], [active[at] for at in going], left - tokens
        mask = torch.nn.functional.pad(mask[going], (0, ids.shape[1] - mask.shape[1]), value=1)
        # Another kind of cache may not allow it, and then the rest is written in one go.
        if in_rounds := type(cache := outputs.get("cache")) is DynamicCache:
            cache.reorder_cache(torch.LongTensor(going))
        resume = {"cache": cache} if in_rounds else {}
    return [written[row] for row in range(len(prompts))]


def _end_tokens(model: Model, tokenizer: Tokenizer) -> list[int]:
    own = model.generation_config.eos_token_id
    ends = [*(own if isinstance(own, list) else [own]), tokenizer.eos_token_id]
    # A stock model that was not trained to chat never ends, but goes on to questions of its own.
    if not tokenizer.chat_template:
        ends += [tokenizer.encode(f"a{gap}", add_special_tokens=False)[-1] for gap in ("\n", "\n\n")]
    if not (ends := [token for token in dict.fromkeys(ends) if token is not None]):
        raise NumeracyError("This model has no token that ends a text. Set its tokenizer's eos_token.")
    return ends


def _generate(model: Model, inputs: Mapping[str, torch.Tensor], decoding: Decoding, **options: Any) -> Any:
    with quiet_transformers():
        return model.generate(
            **{name: tensor.to(model.device) for name, tensor in inputs.items()},
            max_new_tokens=decoding.max_target_tokens,
            num_beams=decoding.beams,
            do_sample=False,
            use_cache=True,
            # A stock model's settings would forbid 1000000, every short answer, and the digits of the question.
            no_repeat_ngram_size=0,
            repetition_penalty=1.0,
            min_length=0,
            length_penalty=1.0,
            forced_eos_token_id=None,
            return_dict_in_generate=True,
            **options,
        )
