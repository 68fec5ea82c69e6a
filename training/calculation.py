"""What training the calculation decoder needs: a target for each row, and a loss over the tokens that it may write."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear
from tqdm.auto import tqdm
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer

from numeracy.evaluation.calculating import read_prompt
from numeracy.evaluation.encoding import encode_targets
from numeracy.evaluation.scoring import report_cuts
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.calculation_decoder import Prompt
from numeracy.modeling.calculation_grammar import Grammar, calculation_in
from numeracy.modeling.calculation_vocabulary import Vocabulary
from numeracy.modeling.errors import NumeracyError, first_few
from numeracy.modeling.expressions import DECIMALS, evaluate, exact, rounded
from numeracy.modeling.programs import Program, build
from numeracy.training.calculator.features import is_count, numeric_answer, stated_programs
from numeracy.training.calculator.search import explain
from numeracy.training.recipe import Recipe

_logger = logging.getLogger(__name__)

_LEAST_ROUNDED_ROWS = 10
_MOST_DECIMALS = 16  # A float's, which is what a spreadsheet saves.


def calculation_features(
    model: Model, tokenizer: Tokenizer, examples: Sequence[Example], recipe: Recipe, split: str
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A row for each example. One that no expression explains is taught its answer as text.

    Unless the recipe sets `decimals`, the training split also gives the model the rounding that its answers have.
    """
    config, vocabulary = model.config, model.vocabulary
    prompts: dict[Example, Prompt] = {}  # A mixture repeats rows, and a search takes time.
    answers: dict[Example, Decimal] = {}
    stated: dict[Example, list[Program]] = {}
    candidates: dict[Example, list[Program]] = {}
    for example in tqdm(dict.fromkeys(examples), desc=f"Explaining {split}", unit="row", leave=False, disable=None):
        if calculation_in(example.answer) is not None:
            raise NumeracyError(
                f"Row {example.id}: the answer starts with =, which marks a calculation. Move it to an expression "
                "column and give its value as the answer, or set decoder=digits."
            )
        prompts[example] = read_prompt(model, tokenizer, example, recipe.max_input_tokens)
        if (answer := numeric_answer(example, config.locale)) is not None:
            answers[example] = answer
            operands = prompts[example].operands
            stated[example] = stated_programs(example, answer, operands)
            # A count of things in the text would be explained only by coincidence.
            candidates[example] = stated[example] or ([] if is_count(example) else explain(answer, operands))
    if ignored := [example.id for example in prompts if example.expression and not stated.get(example)]:
        _logger.warning(
            "%s: %d of %d rows are trained as if they had no expression, since it has a number that is neither in the "
            "text nor a constant, or the answer is not a bare number: %s",
            *(split, len(ignored), len(prompts), first_few(ignored)),
        )

    programs, made, cut_targets, results = _likeliest(candidates), {}, 0, []
    for example, prompt in prompts.items():
        if example in programs:
            grammar = Grammar(prompt.operands, config.constants)
            expression = build(programs[example], [exact(operand.value) for operand in prompt.operands])
            results.append((evaluate(expression), answers[example]))
            whole = tokenizer(text_target=grammar.write(expression), verbose=False)["input_ids"]
            # Without an end token, or a part of an expression would be taught as a whole one.
            labels, is_cut = whole[: recipe.max_target_tokens], len(whole) > recipe.max_target_tokens
            narrowing = _narrowing(vocabulary, grammar, labels, tokenizer.eos_token_id) if config.constrained else {}
        else:
            [(labels, is_cut)], narrowing = encode_targets(tokenizer, [example], recipe.max_target_tokens), {}
        made[example] = {"input_ids": prompt.ids, "labels": labels, "free": len(labels), "alphabet": []} | narrowing
        cut_targets += is_cut

    if split == "train" and recipe.decimals is None:
        config.rounding_decimals = _rounding(results, config.rounding_decimals)
    shortened = sum(prompt.is_shortened for prompt in prompts.values())
    report_cuts(split, shortened, len(made), "inputs lost some of their context", "max_input_tokens")
    report_cuts(split, cut_targets, len(made), "targets lost their end", "max_target_tokens")
    if unexplained := [example.id for example in answers if example not in programs]:
        _logger.warning(
            "%s: no expression gives the number that answers %d of %d rows, so they are trained as text: %s",
            *(split, len(unexplained), len(made), first_few(unexplained)),
        )
    counts = {"truncated_inputs": shortened, "truncated_targets": cut_targets, "unreachable_answers": 0}
    counts |= {"calculated_rows": len(programs), "text_rows": len(made) - len(programs)}
    return [made[example] for example in examples], counts | {"unexplained_rows": unexplained}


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


class CalculationCollator(DataCollatorForSeq2Seq):
    def __call__(self, features: list[dict[str, Any]], return_tensors: str | None = None) -> Any:
        rows = [{name: row[name] for name in ("input_ids", "labels", "free")} for row in features]
        batch = super().__call__(rows, return_tensors)  # type: ignore[no-untyped-call]
        batch["alphabet"] = torch.tensor(sorted({token for row in features for token in row["alphabet"]})).long()
        return batch


class CalculationLoss(Seq2SeqTrainer):
    """Mixin: inside an expression, the softmax is over the few tokens that the constraint can allow.

    Scoring the rest of the vocabulary there would take a fifth of the time, and teach what is never used.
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
