"""An `Answerer` for each kind of model. `ask`, `evaluate`, `audit`, the pipeline and the demo know nothing else."""

import inspect
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, DynamicLayer

from .answers import SHORTENED, UNFINISHED, Answer, Verdict, as_text, calibrated, check_options, decide, is_about_a_lack
from .calculator_programs import UNANSWERABLE
from .calculator_tokens import tokenize_problem
from .configuration_numeracy import CALCULATION
from .errors import NumeracyError
from .exact_arithmetic import ExactArithmetic
from .prompts import (
    WORKED_EXAMPLES,
    Content,
    Prompt,
    Query,
    causal_content,
    encode_prompts,
    encoder_content,
    pair_content,
    reply_text,
    token_places,
)
from .text_locales import convert_context, convert_numbers
from .text_problems import read_problem
from .text_replies import extract_answer, is_name
from .text_sentences import question_index, sentences
from .text_tables import Table, find_table, split_masked

_INPUT_TOKENS, _TARGET_TOKENS = 512, 64  # For a model that does not say what it was trained with.
_WORKING_TOKENS = 256
_TOKENS_A_ROUND, _WORTH_SHARING = 16, 64


class Answerer:
    """Turns queries into answers in two steps, so that a caller can check all inputs first, and batch them by length.

    The options are those of `ask` and `evaluate`. One that is None has the value that the model was trained with.
    """

    calculates = False  # Whether its answers have an expression and a confidence.
    takes_shots = False
    batch_tokens: int | None = None  # Bounds the memory that a batch of long inputs takes.

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        locale: str | None = None,
        max_input_tokens: int | None = None,
        max_target_tokens: int | None = None,
        beams: int | None = None,
        abstain: bool = True,
        threshold: float | None = None,
        decimals: int | None = None,
        exact_arithmetic: bool = False,
    ) -> None:
        check_options(decimals, threshold)
        if not self.calculates and (threshold is not None or decimals is not None):
            raise NumeracyError("This model writes digits, so it takes no threshold or decimals. Leave them out.")
        if exact_arithmetic and not self.takes_shots:
            raise NumeracyError("exact_arithmetic is for a model that writes text, which this is not. Leave it out.")
        self.model, self.tokenizer, self.config = model, tokenizer, model.config
        self.locale: str = locale or getattr(self.config, "locale", "en")
        # A model that calculates reads any. Another gets the numbers in its own, and its reply is converted back.
        self._own_locale: str = self.locale if self.calculates else getattr(self.config, "locale", self.locale)
        self.abstain, self.threshold, self.decimals = abstain, threshold, decimals
        self._worked: Any = [
            tuple(convert_numbers(text or "", "en", self._own_locale) for text in each)
            for each in (WORKED_EXAMPLES if exact_arithmetic else ())
        ]
        self.processors = [ExactArithmetic(tokenizer, locale=self._own_locale)] if exact_arithmetic else []
        inputs, targets, own_beams = self._trained_limits()
        if exact_arithmetic:
            targets = max_target_tokens or min(_WORKING_TOKENS, (self.positions or 4 * _WORKING_TOKENS) // 4)
            inputs = min(2 * _INPUT_TOKENS, self.input_room(self.positions or 4 * _INPUT_TOKENS, targets))
        self.max_input_tokens, self.max_target_tokens = max_input_tokens or inputs, max_target_tokens or targets
        self.beams = beams or own_beams
        for setting, tokens in self._lengths().items():
            if self.positions is not None and tokens > self.positions:
                raise NumeracyError(
                    f"{setting} is {tokens}, but the model has {self.positions} positions. Set it to at most that."
                )

    def encode(self, queries: Sequence[Query]) -> Sequence[Any]:
        """The model's inputs, each of which has `ids`."""
        return encode_prompts(self.tokenizer, [*map(self._localized, queries)], self._content, self.max_input_tokens)

    def answer(self, inputs: Sequence[Any]) -> list[Answer]:
        """For one batch of what `encode` gave."""
        was_training = self.model.training
        self.model.eval()  # A model that its owner is training has dropout on.
        try:
            return self._answer(inputs)
        finally:
            self.model.train(was_training)

    @property
    def positions(self) -> int | None:
        """How many tokens the model has positions for."""
        return getattr(self.config, "max_position_embeddings", None)

    def input_room(self, positions: int, targets: int) -> int:
        """How many of so many positions are left for the input."""
        return positions

    def expected_characters(self, encoded: Any) -> int:
        """About how long the reply will be, or 0 if the input does not tell."""
        return 0

    def _localized(self, query: Query) -> Query:
        def converted(text: Any) -> Any:
            return text and convert_numbers(text, self.locale, self._own_locale)

        context = convert_context(query.context, self.locale, self._own_locale)
        shots = self._worked or [tuple(map(converted, shot)) for shot in query.shots]
        question = converted(query.question)
        return query._replace(question=question, context=context, shots=shots, wants_working=bool(self._worked))

    def _trained_limits(self) -> tuple[int, int, int]:
        """The most input tokens, the most target tokens, and the beams."""
        positions = self.positions or _INPUT_TOKENS
        inputs, targets = (getattr(self.config, name, None) for name in ("max_input_tokens", "max_target_tokens"))
        beams = (targets and self.model.generation_config.num_beams) or 1  # A stock model's are for summaries.
        return inputs or min(_INPUT_TOKENS, positions), targets or min(_TARGET_TOKENS, positions), beams

    def _lengths(self) -> dict[str, int]:
        return {"max_input_tokens": self.max_input_tokens, "max_target_tokens": self.max_target_tokens}

    def _content(self, query: Query) -> Content:
        return causal_content(self.tokenizer, query) if query.shots else encoder_content(query)

    def _answer(self, inputs: Sequence[Any]) -> list[Answer]:
        raise NotImplementedError

    def _generate(self, ids: Tensor, mask: Tensor, tokens: int, **options: Any) -> Any:
        return self.model.generate(
            input_ids=ids.to(self.model.device),
            attention_mask=mask.to(self.model.device),
            max_new_tokens=tokens,
            num_beams=self.beams,
            do_sample=False,
            use_cache=True,
            # A stock model's settings would forbid 1000000, every short answer, and the digits of the question.
            no_repeat_ngram_size=0,
            repetition_penalty=1.0,
            min_length=0,
            length_penalty=1.0,
            forced_eos_token_id=None,
            return_dict_in_generate=True,
            **({"logits_processor": self.processors} if self.processors else {}),
            **options,
        )

    def _from_reply(self, reply: str, prompt: Prompt, *, is_unfinished: bool) -> Answer:
        reply = convert_numbers(reply, self._own_locale, self.locale)
        about: dict[str, Any] = {"reply": reply, "is_shortened": prompt.is_shortened, "is_unfinished": is_unfinished}
        if is_unfinished or not reply:
            return Answer(None, reason=UNFINISHED, **about)
        return self._with_number(Answer(reply, **about))

    def _with_number(self, answer: Answer) -> Answer:
        """An answer in words becomes the number that it gives, if it gives one."""
        if answer.text is None or answer.value is not None or is_name(answer.text):
            return answer
        value = extract_answer(answer.text, self.locale)
        return answer if value is None else replace(answer, text=format(value, "f"), value=value)


class Seq2SeqAnswerer(Answerer):
    """An encoder-decoder that writes its answer."""

    takes_shots = True

    def expected_characters(self, encoded: Prompt) -> int:
        """A masked sentence is written out again."""
        return len(split_masked(encoded.content)[1] or "") if isinstance(encoded.content, str) else 0

    def _answer(self, inputs: Sequence[Prompt]) -> list[Answer]:
        tokenizer = self.tokenizer
        batch = tokenizer.pad({"input_ids": [each.ids for each in inputs]}, padding_side="right", return_tensors="pt")
        outputs = self._generate(batch["input_ids"], batch["attention_mask"], self.max_target_tokens)
        end_token = tokenizer.sep_token_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
        return [
            # The first token only starts the decoder, and BART uses its end token for that.
            self._from_reply(self._reply(outputs, row, prompt).strip(), prompt, is_unfinished=end_token not in ids[1:])
            for row, (prompt, ids) in enumerate(zip(inputs, outputs.sequences.tolist(), strict=True))
        ]

    def _reply(self, outputs: Any, row: int, prompt: Prompt) -> str:
        return str(self.tokenizer.decode(outputs.sequences[row].tolist(), skip_special_tokens=True, as_target=True))


class ReaderAnswerer(Seq2SeqAnswerer):
    """GenBERT and NumNet, which read a question and a passage as a pair, and may point at their answer."""

    takes_shots = False

    @property
    def positions(self) -> int:
        """RoBERTa's first positions are taken by padding."""
        return int(
            self.config.max_position_embeddings - (self.config.pad_token_id + 1) * hasattr(self.model, "roberta")
        )

    def _content(self, query: Query) -> Content:
        return pair_content(query)

    def _reply(self, outputs: Any, row: int, prompt: Prompt) -> str:
        first, last = outputs.spans[row].tolist()
        if first < 0:
            return super()._reply(outputs, row, prompt)
        # In the text's own spelling, whatever the number format has made of it.
        inside = [place for place in token_places(self.tokenizer, prompt.content)[first : last + 1] if place]
        return str(prompt.content[inside[0][0]])[inside[0][1] : inside[-1][2]] if inside else ""


class CausalAnswerer(Answerer):
    """A decoder, whose positions are shared between its prompt and its reply."""

    takes_shots = True

    def input_room(self, positions: int, targets: int) -> int:
        return positions - targets

    def _trained_limits(self) -> tuple[int, int, int]:
        positions = self.positions or _INPUT_TOKENS
        targets = getattr(self.config, "max_target_tokens", None) or min(_TARGET_TOKENS, positions // 4)
        inputs = getattr(self.config, "max_input_tokens", None) or min(_INPUT_TOKENS, positions - targets)
        return inputs, targets, self.model.generation_config.num_beams or 1

    def _lengths(self) -> dict[str, int]:
        both = self.max_input_tokens + self.max_target_tokens
        return super()._lengths() | {"max_input_tokens plus max_target_tokens": both}

    def _content(self, query: Query) -> Content:
        return causal_content(self.tokenizer, query)

    def _answer(self, inputs: Sequence[Prompt]) -> list[Answer]:
        answers, ends = [], self._end_tokens()
        for prompt, output in zip(inputs, self._continuations([each.ids for each in inputs], ends), strict=True):
            end = next((index for index, token in enumerate(output) if token in ends), None)
            reply, ended_line = reply_text(self.tokenizer, output[:end])
            answers.append(self._from_reply(reply, prompt, is_unfinished=end is None and not ended_line))
        return answers

    def _continuations(self, prompts: list[list[int]], ends: list[int]) -> list[list[int]]:
        """In rounds, after which finished rows leave the batch. Or one long reply would cost as much for every row."""
        in_rounds = self.beams == 1 and not self.model.generation_config.cache_implementation
        shared, resume = self._shared_start(prompts) if in_rounds else (0, {})
        # By hand, since a stock tokenizer may have no padding token.
        padded = pad_sequence([torch.tensor(ids[shared:]) for ids in prompts], True, -1, padding_side="left")
        padded = torch.cat([padded.new_tensor(prompts[0][:shared]).expand(len(prompts), -1), padded], 1)
        ids, mask = padded.masked_fill(padded < 0, ends[0]), (padded >= 0).long()
        written: dict[int, list[int]] = {}
        active, left = list(range(len(prompts))), self.max_target_tokens
        while active and left:
            tokens = min(left, _TOKENS_A_ROUND) if in_rounds else left
            outputs = self._generate(ids, mask, tokens, eos_token_id=ends, pad_token_id=ends[0], **resume)
            written.update(zip(active, outputs.sequences[:, padded.shape[1] :].tolist(), strict=True))
            going = [at for at, row in enumerate(active) if written[row][-1] not in ends]
            ids, active, left = outputs.sequences[going], [active[at] for at in going], left - tokens
            mask = torch.nn.functional.pad(mask[going], (0, ids.shape[1] - mask.shape[1]), value=1)
            # Another kind of cache may not allow it, and then the rest is written in one go.
            if in_rounds := type(cache := outputs.get("cache")) is DynamicCache:
                cache.reorder_cache(torch.LongTensor(going))
            resume = {"cache": cache} if in_rounds else {}
        return [written[row] for row in range(len(prompts))]

    @torch.no_grad()
    def _shared_start(self, prompts: list[list[int]]) -> tuple[int, dict[str, Any]]:
        """Solved examples are read once for all rows. Returns how many tokens that is, and their cache."""
        alike = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*(ids[:-1] for ids in prompts), strict=False))
        if len(prompts) < 2 or (shared := sum(1 for _ in alike)) < _WORTH_SHARING:
            return 0, {}
        cache = DynamicCache(config=self.config)
        # The padding then follows them, where it would split a number's places, or fill a window of attention.
        is_plain = {type(layer) for layer in cache.layers} == {DynamicLayer}
        is_harmless = is_plain and not getattr(self.config, "digit_places", False)
        has_positions = "position_ids" in inspect.signature(self.model.forward).parameters
        if not (is_harmless and has_positions):
            return 0, {}
        self.model.base_model(
            torch.tensor([prompts[0][:shared]], device=self.model.device), cache=cache, use_cache=True
        )
        cache.batch_repeat_interleave(len(prompts))
        return shared, {"cache": cache}

    def _end_tokens(self) -> list[int]:
        own, tokenizer = self.model.generation_config.eos_token_id, self.tokenizer
        ends = [*(own if isinstance(own, list) else [own]), tokenizer.eos_token_id]
        # A stock model that was not trained to chat never ends, but goes on to questions of its own.
        if not tokenizer.chat_template:
            ends += [tokenizer.encode(f"a{gap}", add_special_tokens=False)[-1] for gap in ("\n", "\n\n")]
        if not (ends := [token for token in dict.fromkeys(ends) if token is not None]):
            raise NumeracyError("This model has no token that ends a text. Set its tokenizer's eos_token.")
        return ends


class _CalibratedAnswerer(Answerer):
    """A model that gives verdicts on calculations, whose probabilities become confidences."""

    calculates = True
    batch_tokens = 4096

    def _verdicts(self, inputs: Sequence[Any]) -> list[Verdict]:
        raise NotImplementedError

    def calibration_of(self, encoded: Any) -> tuple[str, str]:
        """The config's names for the slope and the shift that serve this input."""
        prefix = "table_" * hasattr(encoded, "tensors")
        return f"{prefix}confidence_slope", f"{prefix}confidence_shift"

    def _answer(self, inputs: Sequence[Any]) -> list[Answer]:
        config, answers = self.config, []
        threshold = config.confidence_threshold if self.threshold is None else self.threshold
        for given, (best, probability, objection) in zip(inputs, self._verdicts(inputs), strict=True):
            added: dict[str, Any] = {
                "confidence": calibrated(probability, *(getattr(config, name) for name in self.calibration_of(given))),
                "reply": UNANSWERABLE if is_about_a_lack(objection) else as_text(best, self.locale),
                "is_unfinished": objection == UNFINISHED,
            }
            # Not `replace`, since a model that runs a checkpoint's own code has that code's class.
            answers.append(decide(Answer(**vars(best) | added), objection, threshold, abstain=self.abstain))
        return answers


class CalculationAnswerer(_CalibratedAnswerer):
    """BART or T5 with the calculation decoder."""

    def encode(self, queries: Sequence[Query]) -> list[Prompt]:
        """The operands come from the text itself, which knows their places. Those that were cut off are left out."""
        prompts = []
        for query, prompt in zip(queries, super().encode([*map(self._with_context, queries)]), strict=True):
            with _naming_row(query):
                operands = read_problem(query.question or "", query.context, self.locale).operands
            if prompt.is_shortened:
                kept = {each.value for each in self.model.operands_in(prompt.ids, self.locale)}
                operands = [each for each in operands if each.value in kept]
            prompts.append(prompt._replace(operands=operands, locale=self.locale))
        return prompts

    def _with_context(self, query: Query) -> Query:
        """A whole problem that came as the question, split as the training rows were."""
        is_whole = self.config.expects_context and isinstance(query.context, str) and not query.context.strip()
        if is_whole and (parts := sentences(query.question or "")):
            return query._replace(question=parts.pop(question_index(parts)), context=" ".join(parts))
        return query

    def _trained_limits(self) -> tuple[int, int, int]:
        own = self.model.generation_config
        inputs, targets, _ = super()._trained_limits()
        return inputs, self.config.max_target_tokens or own.max_new_tokens or targets, own.num_beams or 1

    def _answer(self, inputs: Sequence[Prompt]) -> list[Answer]:
        return [self._with_number(answer) for answer in super()._answer(inputs)]

    def _verdicts(self, inputs: Sequence[Prompt]) -> list[Verdict]:
        options = {"max_new_tokens": self.max_target_tokens, "num_beams": self.beams, "use_cache": True}
        return list(self.model.verdicts(inputs, self.decimals, **options))


class CalculatorAnswerer(_CalibratedAnswerer):
    _last: tuple[object, Any] = None, None  # Questions about one table come together, and it is read once.

    def encode(self, queries: Sequence[Query]) -> list[Any]:
        encoded = []
        for query in queries:
            with _naming_row(query):
                if query.question and (sheet := self._sheet(query.context)):
                    encoded.append(self.model.table_tokens(self.tokenizer, sheet, query.question))
                else:
                    problem = read_problem(query.question or "", query.context, self.locale)
                    encoded.append(tokenize_problem(self.tokenizer, problem, self.max_input_tokens))
        return encoded

    def _sheet(self, context: str | Table) -> Any:
        """None for what the encoder reads. The model makes it, since a checkpoint's own code has its own classes."""
        if not getattr(self.config, "table_actions", None):
            return None
        if context != self._last[0]:
            table = find_table(context) if isinstance(context, str) else context
            self._last = context, self.model.read_table(table, self.locale) if table and table.width else None
        return self._last[1]

    def _trained_limits(self) -> tuple[int, int, int]:
        positions = self.config.max_position_embeddings
        return positions, min(_TARGET_TOKENS, positions), 1  # It reads all that it has positions for.

    def _verdicts(self, inputs: Sequence[Any]) -> list[Verdict]:
        return list(self.model.verdicts(inputs, self.decimals))


@contextmanager
def _naming_row(query: Query) -> Iterator[None]:
    try:
        yield
    except NumeracyError as error:
        raise NumeracyError(f"Row {query.id}: {error}" if query.id else str(error)) from error


_BY_DECODER: dict[str, type[Answerer]] = {CALCULATION: CalculationAnswerer, "program": CalculatorAnswerer}


def answerer_class(model: Any, tokenizer: Any) -> type[Answerer]:
    """The one place that tells the kinds apart. It serves other libraries' models too."""
    if own := _BY_DECODER.get(getattr(model.config, "number_decoder", "")):
        return own
    if getattr(tokenizer, "is_for_reader", False):
        return ReaderAnswerer
    if not model.can_generate():
        raise NumeracyError(f"{type(model).__name__} writes no text. Use a causal model or an encoder-decoder.")
    return Seq2SeqAnswerer if model.config.is_encoder_decoder else CausalAnswerer


def answerer_for(model: Any, tokenizer: Any, **options: Any) -> Answerer:
    return answerer_class(model, tokenizer)(model, tokenizer, **options)


def answer_alone(model: Any, tokenizer: Any, query: Query, **options: Any) -> Answer:
    """As `ask` would, for a checkpoint's own code."""
    answerer = answerer_for(model, tokenizer, **options)
    context = (find_table(query.context) if isinstance(query.context, str) else None) or query.context
    [answer] = answerer.answer(answerer.encode([query._replace(context=context)]))
    if answer.is_shortened:
        warnings.warn(SHORTENED, stacklevel=2)
    return answer


class Answering:
    """Mixin for a model, which can then be asked without numeracy."""

    def answer(self, tokenizer: Any, question: str, context: str | Table = "", **options: Any) -> Answer:
        """`context` is prose, or a table in Markdown. The options are those of `numeracy.ask`."""
        if not (isinstance(context, str) or hasattr(context, "rows")):  # A checkpoint's code has its own `Table`.
            raise NumeracyError(f"The context is a {type(context).__name__}. Pass one text, or a table in Markdown.")
        return answer_alone(self, tokenizer, Query(question, context), **options)
