"""Chooses the rows that a recipe trains, validates and tests on."""

import logging
from dataclasses import dataclass, replace
from math import ceil, inf
from pathlib import Path
from typing import Any

from numeracy.data.sources import WHOLE_FILE, open_data
from numeracy.data.splits import fingerprint, hold_out, subsample
from numeracy.dataset_scripts.contextual_bias import builder as contextual_bias
from numeracy.io.cells import Row
from numeracy.io.examples import Example, to_examples
from numeracy.io.tables import name_of
from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.modeling.text_tables import split_masked
from numeracy.training.masking import as_question, with_inferable_numbers, with_random_masks
from numeracy.training.recipe import Recipe

_logger = logging.getLogger(__name__)

# Runs with different seeds are scored on the same rows, which are also those of `evaluate --limit`.
_SCORING_SEED = 0
_WITHOUT_PAIRS = "Add rows, or train without Arithmetic-Based Pretraining."
_WITHOUT_REPORTS = "Name other reports as pretraining.data, or fine-tune alone with pretraining=null."


@dataclass(frozen=True)
class RunData:
    train: list[Example]
    validation: list[Example]
    validation_name: str
    scored: dict[str, list[Example]]  # The test splits, or the validation rows where there are none.
    curves: dict[str, list[Example]]  # Samples of test splits that are scored at each validation, and select nothing.

    def describe(self) -> dict[str, Any]:
        splits = {"train": self.train, self.validation_name: self.validation, **self.scored}
        return {
            "has_questions": self.train[0].question is not None,
            "validation_split": self.validation_name,
            "splits": {name: {"rows": len(rows), "fingerprint": fingerprint(rows)} for name, rows in splits.items()},
        }


def load_run_data(recipe: Recipe, locale: str) -> RunData:
    calculates = bool(recipe.masking) and recipe.decoder == "calculation"
    if calculates and recipe.masking == "random":
        raise NumeracyError("Random masks have no expression to write. Set masking=inferable, or decoder=digits.")
    data = open_data(
        recipe.data, config=recipe.data_config, columns=recipe.columns, rows=recipe.data_rows, sheet=recipe.sheet
    )

    def examples(split: str) -> list[Example]:
        return data.examples(split, locale, locale_was_chosen=recipe.locale is not None)

    def mined(rows: list[Example], split: str) -> list[Example]:
        return with_inferable_numbers(rows, split, locale, from_contexts=calculates)

    def prepared(rows: list[Example], split: str) -> list[Example]:
        """Mined after the split, so that no text is on both sides."""
        if recipe.masking and not (rows := mined(rows, split)):
            raise NumeracyError(
                f"No number in the texts of {data.name} ({split}) follows from its source, "
                f"so there is nothing to mask. {_WITHOUT_REPORTS if calculates else _WITHOUT_PAIRS}"
            )
        return rows

    train_split = WHOLE_FILE if data.splits == [WHOLE_FILE] else recipe.train_split
    train = examples(train_split)
    validation_name = recipe.validation_split
    if validation_name is None or (validation_name == "validation" and validation_name not in data.splits):
        train, validation = hold_out(train, recipe.validation_fraction, recipe.seed)
        validation_name = "held_out" if "validation" in data.splits else "validation"
    else:
        validation = examples(validation_name)
    if recipe.masking and not (validation := mined(validation, validation_name)):
        _logger.warning("%s has no inferable number, so mined training rows are held out instead.", validation_name)
        train, validation = hold_out(prepared(train, train_split), recipe.validation_fraction, recipe.seed)
    validation = subsample(validation, recipe.validation_rows, _SCORING_SEED)
    for name, count in recipe.validation_mix.items():
        validation += subsample(_other_rows(recipe, name, "validation", locale), count, _SCORING_SEED)

    test_names = recipe.test_splits
    if test_names is None:
        test_names = [split for split in data.splits if split not in (train_split, validation_name)]
    if train_split in (validation_name, *test_names):
        raise NumeracyError(f"The split {train_split!r} would be both trained on and scored. Choose another for one.")
    tests = {
        split: subsample(prepared(examples(split), split), recipe.test_rows, _SCORING_SEED) for split in test_names
    }

    for config in recipe.test_configs:
        extra = open_data(recipe.data, config=config, columns=recipe.columns)
        rows = extra.examples("test", locale, locale_was_chosen=recipe.locale is not None)
        tests[config] = subsample(prepared(rows, config), recipe.test_rows, _SCORING_SEED)

    if recipe.fresh_examples or recipe.rescale:
        train = _drawn_again(recipe, len(train), locale)
    train = subsample(prepared(train, train_split), recipe.train_rows, recipe.seed)
    for name, count in recipe.mix.items():
        rows = _other_rows(recipe, name, "train", locale)
        train += rows * (count // len(rows)) + subsample(rows, count % len(rows), recipe.seed)
    if recipe.masking == "random":  # Only for training. Every variant is scored on masked numbers.
        train = with_random_masks(train, recipe.seed)
    _check_curriculum(recipe, train)
    trained_on = {example.passage for example in train}
    for split, rows in {validation_name: validation, **tests}.items():
        if shared := sum(example.passage in trained_on for example in rows):
            _logger.warning("%s: %d of %d rows have a passage that is also trained on.", split, shared, len(rows))
    if unknown := next((split for split in recipe.curve_splits if split not in tests), None):
        raise NumeracyError(f"curve_splits names {unknown!r}, which is no test split. {suggest(unknown, tests)}")
    if calculates:
        train, validation = _asked(train, locale), _asked(validation, locale)
        tests = {split: _asked(rows, locale) for split, rows in tests.items()}
    curves = {split: subsample(tests[split], len(validation), _SCORING_SEED) for split in recipe.curve_splits}
    return RunData(train, validation, validation_name, tests or {validation_name: validation}, curves)


def _check_curriculum(recipe: Recipe, train: list[Example]) -> None:
    if not recipe.curriculum:
        if idle := next((key for key in ("curriculum_digits", "types_after_curriculum") if getattr(recipe, key)), None):
            raise NumeracyError(f"{idle} has no effect while curriculum is 0. Set it to null, or set a curriculum.")
        return
    for key in ("curriculum_types", "types_after_curriculum"):
        types = getattr(recipe, key)
        if types is not None and not any(example.type in types for example in train):
            raise NumeracyError(
                f"No training row has the type {' or '.join(types)}, so some steps would have no rows. "
                f"Set {key} to values of the data's type column, or curriculum to 0."
            )


def _asked(rows: list[Example], locale: str) -> list[Example]:
    """Rows that were mixed in have their questions already."""
    return [as_question(row, locale) if split_masked(row.context)[1] else row for row in rows]


def _other_rows(recipe: Recipe, name: str, split: str, locale: str) -> list[Example]:
    """The rows of a dataset that is mixed in. Their ids and their type say where they come from."""
    data, label = open_data(name), Path(name).name
    is_whole = data.splits == [WHOLE_FILE]
    rows = data.examples(WHOLE_FILE if is_whole else split, locale, locale_was_chosen=recipe.locale is not None)
    if is_whole and name in recipe.mix and name in recipe.validation_mix:
        rows = hold_out(rows, recipe.validation_fraction, recipe.seed)[split == "validation"]
    return [replace(row, id=f"{label}/{row.id}", type=label) for row in rows]


def _drawn_again(recipe: Recipe, epoch_rows: int, locale: str) -> list[Example]:
    """New training rows: one epoch's worth, or with `fresh_examples` enough for every step, up to `train_rows`."""
    name = contextual_bias.NAME
    if name_of(recipe.data) != name or Path(name).exists() or recipe.validation_split != "validation":
        raise NumeracyError(
            f"fresh_examples and rescale generate rows, so they need the built-in {name} and its validation split."
        )
    if recipe.fresh_examples and recipe.max_steps is None:
        raise NumeracyError("With fresh_examples, no epoch repeats. Give the run's length as max_steps.")
    wanted = min((recipe.max_steps or 0) * recipe.step_size, recipe.train_rows or inf)
    epochs = ceil(wanted / epoch_rows) if recipe.fresh_examples else 1
    _logger.info("Generating %d training rows.", epochs * epoch_rows)
    return [
        example
        for rows in contextual_bias.fresh_epochs(epochs, recipe.seed, rescale=recipe.rescale)
        for example in to_examples([Row(name, row) for row in rows], name, {}, locale)
    ]
