"""Scores a model's answers on the validation rows, by which the best checkpoint is chosen."""

from collections.abc import Sequence

from numeracy.evaluation.metrics import METRICS, point_scores, score_row
from numeracy.evaluation.predict import Decoding, predict
from numeracy.evaluation.text_metrics import Metric, count_all
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.training.recipe import Recipe


def decoding_of(recipe: Recipe) -> Decoding:
    return Decoding(recipe.max_input_tokens, recipe.max_target_tokens, recipe.beams, recipe.eval_batch_size)


def check_selection_metric(
    recipe: Recipe, validation: Sequence[Example], metrics: Sequence[Metric], locale: str
) -> None:
    if recipe.select_by == "loss":
        return
    scores = _scores(validation, [""] * len(validation), metrics, locale)
    if recipe.select_by not in scores:
        cause = (
            "No validation answer is a number"
            if recipe.select_by in METRICS
            else "Neither metrics nor the data gives it"
        )
        raise NumeracyError(f"{cause}, so there is no {recipe.select_by}. Set select_by=loss.")


def validation_scores(
    model: Model, tokenizer: Tokenizer, validation: Sequence[Example], recipe: Recipe, metrics: Sequence[Metric]
) -> dict[str, float]:
    predictions = predict(model, tokenizer, validation, decoding_of(recipe), label="Validating")
    # Some metrics run a model of their own, so only the one that selects is worked out.
    named = zip(recipe.metrics, metrics, strict=True)
    needed = [metric for name, metric in named if recipe.select_by.startswith(name.partition("=")[0])]
    return _scores(validation, [made.text for made in predictions], needed, model.config.locale)


def _scores(
    examples: Sequence[Example], texts: Sequence[str], metrics: Sequence[Metric], locale: str
) -> dict[str, float]:
    rows = [score_row(example, text, locale) for example, text in zip(examples, texts, strict=True)]
    scores = point_scores(rows, count_all(metrics, examples, texts, locale))
    return {name: value for name, value in scores.items() if value is not None}
