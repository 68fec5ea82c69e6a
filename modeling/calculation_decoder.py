"""The calculation decoder: BART or T5 writes an expression, and `generate` returns its exact value."""

import re
from collections.abc import Sequence
from math import exp
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import LogitsProcessorList

from .calculation_constraint import CalculationConstraint
from .calculation_grammar import Grammar, calculation_in
from .calculation_vocabulary import Vocabulary, pack_vocabulary, unpack_vocabulary
from .calculator_answers import (
    MISSING_OPERAND,
    UNFINISHED,
    Answer,
    CalibratedAnswers,
    Guess,
    Verdict,
    calculate,
    check_options,
    ranked,
    weigh,
)
from .configuration_numeracy import CALCULATION
from .errors import NumeracyError
from .expressions import Expression, parse
from .linear_tables import ROW, Table, find_table
from .locales import separators_for
from .number_formats import number_format_named
from .number_parser import parse_number
from .problem_numbers import Operand, read_problem
from .programs import UNANSWERABLE
from .prompts import check_input_length, question_prefix
from .sentences import question_index, sentences

_PROMPT = re.compile(r"(?s)\s*question: (.*?) context:(.*)")
# How likely a result is to be negative, and to be a fraction, when its operands are not. It only reorders beams.
_USUAL_TRAITS = (0.05, 0.25)


class Prompt(NamedTuple):
    ids: list[int]
    operands: Sequence[Operand]
    is_shortened: bool = False


class CalculationDecoder(CalibratedAnswers):
    """Mixin for an encoder-decoder. Unless its config has the decoder `calculation`, it stays the stock model."""

    device: Any
    generation_config: Any

    def __init__(self, config: Any) -> None:
        super().__init__(config)  # type: ignore[call-arg]
        if config.number_decoder == CALCULATION:
            # With the weights, since it would make the config a thousand times longer.
            self.token_texts = nn.Buffer(torch.zeros(config.token_text_bytes, dtype=torch.uint8))

    def store_vocabulary(self, tokenizer: Any) -> None:
        """Call it again after adding tokens. Until then, they are read as spaces."""
        packed = bytearray(pack_vocabulary(tokenizer))
        self.token_texts = nn.Buffer(torch.frombuffer(packed, dtype=torch.uint8).to(self.device, copy=True))
        self.config.token_text_bytes = len(packed)

    @property
    def vocabulary(self) -> Vocabulary:
        splits_digits = number_format_named(self.config.number_format).splits_digits
        return unpack_vocabulary(self.token_texts.cpu().numpy().tobytes(), splits_digits)

    @torch.no_grad()
    def generate(
        self,
        inputs: Tensor | None = None,
        generation_config: Any = None,
        *,
        show_working: bool = False,
        decimals: int | None = None,
        **options: Any,
    ) -> Any:
        """The stock `generate`, with each calculation replaced by its value, or by nothing if it has none.

        Args:
            show_working: Return `80 + 65 = 145` in place of `145`.
            decimals: Round half-up to this many. By default as the model was trained, which is usually 2.
        """
        if self.config.number_decoder != CALCULATION:
            if show_working or decimals is not None:
                raise NumeracyError("This model writes digits, so it has no working and no decimals to choose.")
            return super().generate(inputs, generation_config, **options)  # type: ignore[misc]
        check_options(decimals, None)
        input_ids = options.pop("input_ids", inputs)
        if input_ids is None:
            raise NumeracyError("The calculation decoder reads its operands from input_ids. Pass them as well.")
        present = torch.ones_like(input_ids) if options.get("attention_mask") is None else options["attention_mask"]
        operands = [self.operands_in(ids[mask.bool()].tolist()) for ids, mask in zip(input_ids, present, strict=True)]
        streamer = options.pop("streamer", None)  # It would be given the expression.
        outputs, groups = self._search(input_ids, operands, decimals, generation_config, options)

        written = outputs if isinstance(outputs, Tensor) else outputs.sequences
        best = [index * len(group) + group.index(ranked(group)[0]) for index, group in enumerate(groups)]
        guesses = [guess for group in groups for guess in group]
        rows = [self._reply(written[row].tolist(), guesses[row], show_working) for row in best]
        pad = self.generation_config.pad_token_id
        sequences = nn.utils.rnn.pad_sequence([written.new_tensor(row) for row in rows], True, pad)
        if streamer is not None:
            for part in (sequences[:, :1], *sequences[:, 1:].T):
                streamer.put(part.cpu())
            streamer.end()
        if isinstance(outputs, Tensor):
            return sequences
        outputs.sequences = sequences
        for name in outputs.keys() & {"sequences_scores", "beam_indices"}:
            outputs[name] = outputs[name][best]
        return outputs

    def operands_in(self, ids: Sequence[int], locale: str | None = None) -> list[Operand]:
        text, restore = self.vocabulary.decode(ids), number_format_named(self.config.number_format).restore
        text = restore(text, separators_for(self.config.locale).decimal) if restore else text
        question, context = parts.groups() if (parts := _PROMPT.fullmatch(text)) else ("", text)
        return read_problem(question, context.strip(), locale or self.config.locale).operands

    def as_trained(self, tokenizer: Any, question: str | None, context: str | Table) -> tuple[str | None, str]:
        """The question and the context in the form that the model knows, however they came."""
        if isinstance(context, Table):
            return question, context.text()
        if question and self.config.expects_context and not context.strip() and (parts := sentences(question)):
            return parts.pop(question_index(parts)), " ".join(parts)
        table = find_table(context) if ROW not in context and ROW in tokenizer.added_tokens_encoder else None
        return question, table.text() if table else context

    def read(self, tokenizer: Any, question: str, context: str | Table, locale: str | None = None) -> Prompt:
        asked, told = self.as_trained(tokenizer, question, context)
        ids = tokenizer((question_prefix(asked) + told).rstrip(), verbose=False)["input_ids"]
        check_input_length(self.config, len(ids))
        return Prompt(ids, read_problem(question, context, locale or self.config.locale).operands)

    @torch.no_grad()
    def verdicts(self, prompts: Sequence[Prompt], decimals: int | None = None, **options: Any) -> list[Verdict]:
        """`options` are those of `generate`."""
        ids = nn.utils.rnn.pad_sequence([torch.tensor(each.ids, device=self.device) for each in prompts], True, -1)
        options |= {"attention_mask": (ids >= 0).long(), "do_sample": False, "num_return_sequences": 1}
        _, groups = self._search(ids.clamp(min=0), [each.operands for each in prompts], decimals, None, options)
        return [weigh(group, each.operands, each.is_shortened) for group, each in zip(groups, prompts, strict=True)]

    def _search(
        self,
        input_ids: Tensor,
        operands: Sequence[Sequence[Operand]],
        decimals: int | None,
        generation_config: Any,
        options: dict[str, Any],
    ) -> tuple[Any, list[list[Guess]]]:
        """The stock outputs, and their meanings in groups, of which each is to give one answer."""

        def setting(name: str) -> Any:
            values = options.get(name), getattr(generation_config, name, None), getattr(self.generation_config, name)
            return next((value for value in values if value is not None), None)

        ends = setting("eos_token_id")
        ends = [ends] if isinstance(ends, int) else list(map(int, ends))
        grammars = [Grammar(each, self.config.constants) for each in operands]
        vocabulary = self.vocabulary
        constraint = CalculationConstraint(grammars, vocabulary, ends, constrained=self.config.constrained)
        options["logits_processor"] = LogitsProcessorList([*(options.get("logits_processor") or ()), constraint])
        options["forced_eos_token_id"] = None  # It would make `80 + 6` of a `80 + 65` that ran out of room.
        beams, group = setting("num_beams") or 1, 1
        if beams > 1 and not setting("do_sample") and setting("num_return_sequences") in (None, 1):
            # Beams with one value count together, so all are needed, and by their plain probability.
            options |= {"num_return_sequences": (group := beams), "length_penalty": 0.0}
        outputs = super().generate(input_ids, generation_config, **options)  # type: ignore[misc]

        sequences = (outputs if isinstance(outputs, Tensor) else outputs.sequences).tolist()
        decimals = self.config.rounding_decimals if decimals is None else decimals
        guesses = []
        for row, ids in enumerate(sequences):
            source = row // (len(sequences) // len(grammars))
            # The first token only starts the decoder, and BART uses its end token for that.
            end = next((index for index in range(1, len(ids)) if ids[index] in ends), None)
            probability = exp(constraint.log_prob(source, ids[:end], has_ended=end is not None))
            text = vocabulary.decode(ids[:end]).strip()
            guesses.append(self._guess(text, end is not None, grammars[source], probability, decimals))
        return outputs, [guesses[start : start + group] for start in range(0, len(guesses), group)]

    def _guess(self, text: str, has_ended: bool, grammar: Grammar, probability: float, decimals: int | None) -> Guess:
        source = calculation_in(text)
        if source is not None:
            if has_ended and (expression := self._expression(source, grammar)) is not None:
                return calculate(expression, grammar.operands, probability, _USUAL_TRAITS, decimals)
            return Guess(None, Answer(None, reason=UNFINISHED), probability)
        if not (has_ended and text):
            return Guess(text, Answer(None, reason=UNFINISHED), probability)
        if text.casefold() == UNANSWERABLE:
            return Guess(text, Answer(None, reason=MISSING_OPERAND), probability)
        try:
            value = parse_number(text, locale=self.config.locale)
        except NumeracyError:  # A runaway number.
            return Guess(text, Answer(None, reason=UNFINISHED), probability)
        return Guess(text, Answer(text if value is None else format(value, "f"), value), probability)

    def _expression(self, source: str, grammar: Grammar) -> Expression | None:
        try:
            return grammar.read(source) or (None if self.config.constrained else parse(source))
        except NumeracyError:
            return None

    def _reply(self, written: list[int], guess: Guess, show_working: bool) -> list[int]:
        answer, end = guess.answer, self.generation_config.eos_token_id
        if guess.is_text:
            return written[: written.index(end, 1) + 1] if end in written[1:] else written
        text = (answer.text or "").replace(".", separators_for(self.config.locale).decimal)
        if show_working and answer.expression:
            text = f"{answer.expression} = {text}"
        return [written[0], *self.vocabulary.encode(text), end]
