"""Turns examples into token ids, the same way for training and for scoring."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from numeracy.dataset_scripts.relevance import shortenings
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.linear_tables import MASK, SEPARATOR, parse_table, split_masked
from numeracy.modeling.number_parser import find_numbers
from numeracy.modeling.prompts import question_prefix

MAX_INPUT_TOKENS = 512
MAX_TARGET_TOKENS = 64
_BATCH = 2000  # Offsets take far more memory than ids, so they are never held for all rows at once.


class Encoded(NamedTuple):
    ids: list[int]
    truncated: bool


class Aligned(NamedTuple):
    """Token ids, with where each one comes from."""

    ids: list[int]
    truncated: bool
    texts: tuple[str, ...]
    # For each token: the index of its text, and its start and end there. None for a special token.
    origins: list[tuple[int, int, int] | None]

    def text_between(self, first: int, last: int) -> str:
        """The original spelling of a span of tokens, whatever the number format has made of it."""
        inside = [origin for origin in self.origins[first : last + 1] if origin]
        return self.texts[inside[0][0]][inside[0][1] : inside[-1][2]] if inside else ""


def _reads_pairs(tokenizer: Tokenizer) -> bool:
    return bool(getattr(tokenizer, "is_for_reader", False))


def _locale(tokenizer: Tokenizer) -> str:
    return str(tokenizer.init_kwargs.get("locale", "en"))


def token_limit(model: Model) -> int | None:
    """How many tokens the model has positions for. RoBERTa's first positions are taken by padding."""
    positions: int | None = getattr(model.config, "max_position_embeddings", None)
    if positions is not None and model.config.model_type == "numeracy-numnet":
        positions -= model.config.pad_token_id + 1
    return positions


def check_length_limit(model: Model, setting: str, limit: int) -> None:
    if (positions := token_limit(model)) is not None and limit > positions:
        raise NumeracyError(f"{setting} is {limit}, but the model has {positions} positions. Set it to at most that.")


def align_inputs(tokenizer: Tokenizer, examples: Sequence[Example], limit: int) -> Iterator[Aligned]:
    """An input over `limit` tokens loses some of its context, and never any of its question or masked sentence."""
    texts = [_input_texts(tokenizer, example) for example in examples]
    for example, whole in zip(examples, _align(tokenizer, texts, as_target=False), strict=True):
        if len(whole.ids) > limit:
            whole = _shorten(tokenizer, example, limit) or whole
        row, first_lost = _truncate(whole, limit, _locale(tokenizer))
        question_end = (1, 0) if _reads_pairs(tokenizer) else (0, len(question_prefix(example.question)))
        if first_lost and (first_lost[:2] < question_end or split_masked(example.context)[1]):
            what = ("question" if example.question else "masked sentence") + (example.id and f" of row {example.id}")
            raise NumeracyError(
                f"The {what} alone fills the {limit} input tokens. Raise max_input_tokens, or shorten it."
            )
        yield row


def _input_texts(tokenizer: Tokenizer, example: Example) -> tuple[str, ...]:
    if _reads_pairs(tokenizer):
        return example.question or "", example.context
    return ((question_prefix(example.question) + example.context).rstrip(),)


def _shorten(tokenizer: Tokenizer, example: Example, limit: int) -> Aligned | None:
    """The input without its least relevant rows, columns or sentences. None if it is only to lose its end."""
    source, masked = split_masked(example.context)
    if not (masked or parse_table(source) or tokenizer.init_kwargs.get("shorten_by") == "relevance"):
        return None

    def aligned(shorter: str) -> Aligned:
        texts = _input_texts(tokenizer, replace(example, context=shorter + (SEPARATOR + masked if masked else "")))
        return next(_align(tokenizer, [texts], as_target=False))._replace(truncated=True)

    def longest_that_fits(most: int, version: Callable[[int], str]) -> str:
        return version(bisect_left(range(most), True, key=lambda count: len(aligned(version(count)).ids) <= limit))

    source = longest_that_fits(*shortenings(source, (masked or "").replace(MASK, " ") or example.question or ""))
    if masked:  # It comes last, so the end to lose is the source's.
        words = source.split(" ")
        source = longest_that_fits(len(words), lambda count: " ".join(words[: len(words) - count]))
    return aligned(source)


def encode_inputs(tokenizer: Tokenizer, examples: Sequence[Example], limit: int) -> list[Encoded]:
    return [Encoded(row.ids, row.truncated) for row in align_inputs(tokenizer, examples, limit)]


def encode_targets(tokenizer: Tokenizer, examples: Sequence[Example], limit: int) -> list[Encoded]:
    rows = _align(tokenizer, [(example.answer,) for example in examples], as_target=True)
    return [Encoded(*_truncate(row, limit, _locale(tokenizer))[0][:2]) for row in rows]


def _align(tokenizer: Tokenizer, texts: Sequence[tuple[str, ...]], *, as_target: bool) -> Iterator[Aligned]:
    names = ("text_target",) if as_target else ("text", "text_pair")
    for start in range(0, len(texts), _BATCH):
        chunk = texts[start : start + _BATCH]
        columns = dict(zip(names, map(list, zip(*chunk, strict=True)), strict=False))
        batch = tokenizer(**columns, return_offsets_mapping=True, return_special_tokens_mask=True, verbose=False)
        fields = (batch[name] for name in ("input_ids", "offset_mapping", "special_tokens_mask"))
        for row_texts, ids, offsets, special in zip(chunk, *fields, strict=True):
            second_from = special.index(1, 1) if len(row_texts) == 2 else len(ids)
            origins = [
                None if is_special else (int(index > second_from), span[0], span[1])
                for index, (span, is_special) in enumerate(zip(offsets, special, strict=True))
            ]
            yield Aligned(ids, False, row_texts, origins)


def _truncate(row: Aligned, limit: int, locale: str) -> tuple[Aligned, tuple[int, int, int] | None]:
    """The row without its last tokens of text, and the origin of the first token that it lost."""
    if len(row.ids) <= limit:
        return row, None
    tokens = [(index, origin) for index, origin in enumerate(row.origins) if origin]
    kept = max(len(tokens) - (len(row.ids) - limit), 0)

    # Half a number is a different number, so it goes whole.
    source, cut_at, _ = tokens[kept][1]
    for number in find_numbers(row.texts[source], locale=locale):
        if number.start < cut_at < number.end:
            kept = next(at for at, (_, (text, _, end)) in enumerate(tokens) if text == source and end > number.start)
    while kept and tokens[kept][1] == tokens[kept - 1][1]:  # A rewritten number's tokens all have one origin.
        kept -= 1
    lost = {index for index, _ in tokens[kept:]}
    remaining = [index for index in range(len(row.ids)) if index not in lost]
    cut = Aligned([row.ids[i] for i in remaining], True, row.texts, [row.origins[i] for i in remaining])
    return cut, tokens[kept][1]
