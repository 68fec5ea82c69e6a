"""Training the calculation decoder: a target for each row, and a loss over the tokens that it may write."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer

from numeracy.derivations.deep import explain
from numeracy.io.examples import Example
from numeracy.modeling.calculation_constraint import Vocabulary
from numeracy.modeling.calculation_grammar import Grammar, calculation_in
from numeracy.modeling.calculator_programs import Program, build
from numeracy.modeling.configuration_numeracy import CALCULATION
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.expressions import DECIMALS, Expression, evaluate, exact, rounded
from numeracy.modeling.prompts import Prompt
from numeracy.training.tasks.base import Features, count_cuts
from numeracy.training.tasks.calculating import CalculatingTask, is_count, numeric_answer, report_rows, stated_programs
from numeracy.training.trainer import RecipeTrainer

_logger = logging.getLogger(__name__)

_LEAST_ROUNDED_ROWS = 10
_MOST_DECIMALS = 16  # A float's, which is what a spreadsheet saves.


def _likeliest(candidates: Mapping[Example, Sequence[Program]]) -> dict[Example, Program]:
    """A decoder learns one target for a row. Coincidences scatter, so it is the one that other rows share most."""
    support: dict[Program, float] = defaultdict(float)
    for programs in candidates.values():
        for program in programs:
            support[program] += 1 / len(programs)
    return {example: max(found, key=support.__getitem__) for example, found in candidates.items() if found}


def _rounding(results: Sequence[tuple[Fraction, Decimal]], present: int | None) -> int | None:
    """The number of decimals that turns the most values into their answers."""

    def matches(decimals: int | None) -> int:
        return sum(rounded(value, decimals) == answer for value, answer in results)

    if (fitting := matches(present)) == len(results):
        return present
    best = max(range(_MOST_DECIMALS + 1), key=matches)
    # Whole answers fit any rounding, so a stray `33` for a third of 100 must not cost every answer its cents.
    needed = _LEAST_ROUNDED_ROWS if best < (DECIMALS if present is None else present) else 1
    if matches(best) - fitting < needed:
        return present
    _logger.warning("The model will round to %d decimals, which fits most answers. Set decimals to choose.", best)
    return best


def _narrowing(vocabulary: Vocabulary, grammar: Grammar, labels: list[int], end: int) -> dict[str, Any]:
    """How many labels come before the constraint takes hold, and every token that it allows anywhere after them."""
    begun = [calculation_in(vocabulary.decode(labels[:length])) for length in range(len(labels))]
    allowed = {token for text in begun if text is not None for token in vocabulary.allowed(grammar, text, [end])}
    return {"free": begun.count(None), "alphabet": sorted(allowed | {*labels})}


class _Collator(DataCollatorForSeq2Seq):
    def __call__(self, features: list[dict[str, Any]], return_tensors: str | None = None) -> Any:
        rows = [{name: row[name] for name in ("input_ids", "labels", "free")} for row in features]
        batch = super().__call__(rows, return_tensors)  # type: ignore[no-untyped-call]
        batch["alphabet"] = torch.tensor(sorted({token for row in features for token in row["alphabet"]})).long()
        return batch


class _NarrowedLoss(Seq2SeqTrainer):
    """Mixin: inside an expression, the softmax is over the few tokens that the constraint can allow.

    Scoring the rest of the vocabulary there would take time, and teach what is never used.
    """

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        whole, labels, alphabet = self.accelerator.unwrap_model(model), inputs["labels"], inputs["alphabet"]
        head, states = whole.get_output_embeddings(), list[Tensor]()

        def take_states(module: Any, arguments: tuple[Tensor]) -> tuple[Tensor]:
            states.append(arguments[0])
            return (arguments[0][:, :0],)

        with head.register_forward_pre_hook(take_states):
            outputs = model(
                input_ids=inputs["input_ids"],
                attention_mask=inputs["attention_mask"],
                decoder_input_ids=whole.prepare_decoder_input_ids_from_labels(labels),
                use_cache=False,
            )
        bias = getattr(whole, "final_logits_bias", head.weight.new_zeros(1, len(head.weight)))[0]  # BART has one.
        free = torch.arange(labels.shape[1], device=labels.device) < inputs["free"][:, None]
        narrowed = (labels >= 0) & ~free
        with self.accelerator.autocast():
            all_logits = linear(states[0][free], head.weight, bias)
            few_logits = linear(states[0][narrowed], head.weight[alphabet], bias[alphabet])
        total = cross_entropy(all_logits.float(), labels[free], reduction="sum")
        total += cross_entropy(few_logits.float(), torch.searchsorted(alphabet, labels[narrowed]), reduction="sum")
        loss = total / (labels >= 0).sum()
        return (loss, outputs) if return_outputs else loss


class _Trainer(RecipeTrainer, _NarrowedLoss):
    def validation_loss(self, rows: Features) -> float:
        return float(self.compute_loss(self.model, self.batch_of(rows)))


class CalculationTask(CalculatingTask):
    accepted_settings = ("decimals", "constrained", "masking")
    trainer_class, collator_class = _Trainer, _Collator

    def prepare(self, train: Sequence[Example]) -> None:
        if self.recipe.masking and self.recipe.decoder != CALCULATION:
            raise NumeracyError("This model calculates. To pretrain it with masking, set decoder=calculation.")
        super().prepare(train)
        self.model.store_vocabulary(self.tokenizer)
        self.model.config.expects_context = 2 * sum(bool(example.context) for example in train) > len(train)
        self.model.config.constrained = self.recipe.constrained

    def features(self, examples: Sequence[Example], split: str) -> tuple[Features, dict[str, Any]]:
        """A row that no expression explains is taught its answer as text.

        Unless the recipe sets `decimals`, the training split also gives the model the rounding that its answers have.
        """
        config = self.model.config
        prompts, expressions = self._explained(examples, split)
        answers = {each: value for each in prompts if (value := numeric_answer(each, config.locale)) is not None}
        if split == "train" and self.recipe.decimals is None:
            results = [(evaluate(expression), answers[example]) for example, expression in expressions.items()]
            config.rounding_decimals = _rounding(results, config.rounding_decimals)

        rows, cut_targets, vocabulary = {}, 0, self.model.vocabulary
        for example, prompt in prompts.items():
            if example in expressions:
                grammar = Grammar(prompt.operands, config.constants)
                whole = self.tokenizer(text_target=grammar.write(expressions[example]), verbose=False)["input_ids"]
                # Without an end token, or a part of an expression would be taught as a whole one.
                labels, is_cut = whole[: self.recipe.max_target_tokens], len(whole) > self.recipe.max_target_tokens
                narrowing = (
                    _narrowing(vocabulary, grammar, labels, self.tokenizer.eos_token_id) if config.constrained else {}
                )
            else:
                [(labels, is_cut)], narrowing = self._targets([example.answer]), {}
            rows[example] = {"input_ids": prompt.ids, "labels": labels, "free": len(labels), "alphabet": []} | narrowing
            cut_targets += is_cut

        counts = count_cuts(split, len(rows), sum(prompt.is_shortened for prompt in prompts.values()), cut_targets)
        unexplained = [example.id for example in answers if example not in expressions]
        report_rows(
            split, unexplained, len(rows), "no expression gives the number that answers %s, so they are trained as text"
        )
        counts |= {"calculated_rows": len(expressions), "text_rows": len(rows) - len(expressions)}
        return [rows[example] for example in examples], counts | {"unexplained_rows": unexplained}

    def _explained(
        self, examples: Sequence[Example], split: str
    ) -> tuple[dict[Example, Prompt], dict[Example, Expression]]:
        """Each distinct example's prompt, and where there is one, the expression to teach."""
        prompts, candidates, ignored = {}, {}, []
        for example, prompt in self._encoded(examples, split):
            if calculation_in(example.answer) is not None:
                raise NumeracyError(
                    f"Row {example.id}: the answer starts with =, which marks a calculation. Move it to an expression "
                    "column and give its value as the answer, or set decoder=digits."
                )
            prompts[example], stated = prompt, []
            if (answer := numeric_answer(example, self.model.config.locale)) is not None:
                stated = stated_programs(example, answer, prompt.operands)
                # Only a coincidence would explain a count of things in the text, or a row that has lost an operand.
                is_hopeless = is_count(example) or bool(example.expression and prompt.is_shortened)
                candidates[example] = stated or ([] if is_hopeless else explain(answer, prompt.operands))
            ignored += [example.id] * bool(example.expression and not stated)
        why = (
            "%s are trained as if they had no expression, since it has a number that is neither in the text nor a "
            "constant, or the answer is not a bare number"
        )
        report_rows(split, ignored, len(prompts), why)
        return prompts, {
            example: build(program, [exact(operand.value) for operand in prompts[example].operands])
            for example, program in _likeliest(candidates).items()
        }
