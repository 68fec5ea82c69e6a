"""Every setting of a run: loading and validating them before anything is trained, and how a record describes them."""

import copy
import os
from collections.abc import Iterable, Mapping
from importlib import resources
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError, WrapValidator

from numeracy.io.downloads import shareable_name
from numeracy.io.tables import is_loaded, name_of
from numeracy.io.text_files import read_text
from numeracy.modeling.errors import NumeracyError, check_format_version, suggest

RETROFIT_SETTINGS = (
    *("architecture", "number_format", "digit_places", "locale", "integer_places", "decimal_places", "decoder"),
)


def _split_names(text: str) -> list[str]:
    """A list as typed on a command line: `a,b`, or YAML's `[a, b]`."""
    return text.strip().removeprefix("[").removesuffix("]").replace(",", " ").split()


_Location = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, Path) else value)]
_Data = Annotated[_Location, WrapValidator(lambda value, as_name: value if is_loaded(value) else as_name(value))]
_Names = Annotated[list[str], BeforeValidator(lambda value: _split_names(value) if isinstance(value, str) else value)]


class Recipe(BaseModel):
    """Every setting of a run. docs/reference/recipes.md describes each one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    model: _Location
    architecture: str | None = None
    number_format: str = "character"
    digit_places: bool = True
    integer_places: PositiveInt | None = None
    decimal_places: PositiveInt | None = None
    locale: str | None = None
    decoder: str | None = None
    constrained: bool = True
    table_reader: bool = False
    small_width: int = Field(default=128, ge=32, multiple_of=32)
    small_layers: PositiveInt = 3
    small_phrases: int = Field(default=0, ge=0, le=2000)
    small_local_heads: bool = False
    small_place_heads: bool = False

    data: _Data  # Or a DataFrame or a Dataset.
    data_config: str | None = None
    data_rows: PositiveInt | None = None
    columns: dict[str, str] = {}
    sheet: str | None = None
    mix: dict[str, PositiveInt] = {}
    validation_mix: dict[str, PositiveInt] = {}
    train_split: str = "train"
    validation_split: str | None = "validation"
    validation_fraction: float = Field(default=0.1, gt=0, lt=1)
    test_splits: _Names | None = None
    test_configs: _Names = []
    train_rows: PositiveInt | None = None
    validation_rows: PositiveInt | None = None
    test_rows: PositiveInt | None = None
    max_input_tokens: int = Field(default=512, ge=8)
    max_target_tokens: int = Field(default=64, ge=4)
    shorten_by: Literal["end", "relevance"] = "end"
    significant_digits: PositiveInt | None = None
    decimals: int | None = Field(default=None, ge=0, le=60)
    fresh_examples: bool = False
    rescale: bool = False

    seed: int = Field(default=0, ge=0, lt=2**32)
    epochs: float = Field(default=3, gt=0)
    max_steps: PositiveInt | None = None
    batch_size: PositiveInt = 8
    gradient_accumulation: PositiveInt = 1
    curriculum: float = Field(default=0, ge=0, lt=1)
    curriculum_types: _Names = ["addition", "subtraction"]
    curriculum_digits: PositiveInt | None = None
    types_after_curriculum: _Names | None = None
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = Field(default=3e-4, gt=0)
    warmup: float = Field(default=0.05, ge=0, lt=1)
    hold: float = Field(default=0, ge=0, lt=1)
    weight_decay: float = Field(default=0, ge=0)
    adam_beta2: float = Field(default=0.999, gt=0, lt=1)
    muon_momentum: float = Field(default=0.95, ge=0, lt=1)
    dropout: float | None = Field(default=None, ge=0, lt=1)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    lora: bool = False
    lora_rank: PositiveInt = 16
    lora_relative: bool = False
    continue_lora: bool = False
    position_shift: bool = False
    place_offset: bool = False
    coupled_positions: bool = False
    masked_lm_weight: float = Field(default=0, ge=0)
    masked_lm_text: _Location | None = None

    masking: Literal["inferable", "random"] | None = None
    contrastive_weight: float = Field(default=0, ge=0, le=1)
    contrastive_positives: Literal["subword", "verbalised", "exponent_mantissa", "combined"] = "subword"
    pretraining: dict[str, Any] | None = None
    grpo_samples: int | None = Field(default=None, ge=2)
    grpo_temperature: float = Field(default=1, gt=0)

    metrics: _Names = []
    eval_steps: PositiveInt | None = None
    curve_splits: _Names = []
    select_by: Literal[
        "loss",
        "last",
        "exact_match",
        "mae",
        "median_relative_error",
        "drop_f1",
        "squad_exact_match",
        "masked_exact_match",
        "bleu",
        "parent",
        "moverscore",
    ] = "loss"
    patience: PositiveInt | None = 3
    beams: PositiveInt = 1
    eval_batch_size: PositiveInt = 32
    score_before: bool = False
    shown_answers: int = Field(default=0, ge=0)

    @property
    def step_size(self) -> int:
        """The rows of one step, over all processes."""
        return self.batch_size * self.gradient_accumulation

    @property
    def selects_by_answers(self) -> bool:
        return self.select_by not in ("loss", "last")

    @property
    def limits(self) -> dict[str, Any]:
        """The settings that answering takes."""
        return {name: getattr(self, name) for name in ("max_input_tokens", "max_target_tokens", "beams")}

    def epoch_steps(self, rows: int) -> int:
        return ceil(rows * (self.grpo_samples or 1) / self.step_size)

    def steps(self, rows: int) -> int:
        return self.max_steps or ceil(self.epochs * self.epoch_steps(rows))


def describe(recipe: Recipe) -> dict[str, Any]:
    """The settings for a record. Records get published, so files lose their paths. Fingerprints identify the data."""
    return _without_paths(copy.deepcopy(dict(recipe) | {"data": name_of(recipe.data)}))


def _without_paths(settings: Mapping[str, Any]) -> dict[str, Any]:
    described = dict(settings)
    for key, value in settings.items():
        match key.rpartition(".")[2]:
            case "model" | "data" | "masked_lm_text" | "recipe" if is_loaded(value) or value:
                described[key] = shareable_name(name_of(value))
            case "metrics" if value:
                parts = (name.partition("=") for name in (_split_names(value) if isinstance(value, str) else value))
                described[key] = [name + sign + (model and shareable_name(model)) for name, sign, model in parts]
            case "mix" | "validation_mix" if value:
                described[key] = {shareable_name(name): rows for name, rows in value.items()}
            case "pretraining" if value:
                described[key] = _without_paths(value)
    return described


def first_difference(saved: Mapping[str, Any] | None, wanted: Mapping[str, Any]) -> str | None:
    """How a record's settings differ from those wanted. A setting newer than the record had its default there."""
    for key, field in Recipe.model_fields.items():
        if (value := (saved or {}).get(key, None if field.is_required() else field.default)) != wanted[key]:
            return f"{key}={value!r} instead of {wanted[key]!r}"
    return None


FORMAT_VERSION = 1
BUDGETS = ("cpu", "gpu", "paper")
_SMALL_BACKBONE = ("small_width", "small_layers", "small_phrases", "small_local_heads", "small_place_heads")
_SHARED_BY_STAGES = ("model", "seed", *_SMALL_BACKBONE, *RETROFIT_SETTINGS)
# A stage without data of its own takes all of these, so that it never trains on the next stage's validation rows.
_DATA_SETTINGS = (
    "data",
    "data_config",
    "data_rows",
    "columns",
    "sheet",
    "train_split",
    "validation_split",
    "validation_fraction",
)
_MOST_STAGES = 5
_FOR_QUESTIONS = "for_questions"


def builtin_recipes() -> dict[str, Path]:
    folder = Path(str(resources.files("numeracy.training") / "recipes"))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_recipe(
    recipe: str | os.PathLike[str], budget: str, overrides: Mapping[str, Any], *, for_questions: bool = False
) -> Recipe:
    """Later sources win: the file's settings, its budget's, those `for_questions` if wanted, and the overrides."""
    loaded = _validate(os.fspath(recipe), _settings(os.fspath(recipe), budget, overrides, for_questions))
    stage = first_stage(loaded, budget)  # So that a mistake in it shows now.
    if loaded.continue_lora and not (stage and _is_one_adapter(stage[1], loaded)):
        raise NumeracyError("continue_lora needs one stage of pretraining, and lora with the same lora_rank in both.")
    return loaded


def _is_one_adapter(stage: Recipe, recipe: Recipe) -> bool:
    return recipe.lora and stage.lora and stage.lora_rank == recipe.lora_rank and stage.pretraining is None


def first_stage(recipe: Recipe, budget: str, depth: int = 0) -> tuple[str, Recipe] | None:
    """The name and settings of the run that `pretraining` describes, whose model this recipe trains further."""
    if recipe.pretraining is None:
        return None
    block = dict(recipe.pretraining)
    calculates = block.get("decoder", recipe.decoder) == "calculation"
    name = str(block.pop("recipe", "calculation-pretraining" if calculates else "arithmetic-pretraining"))
    if depth == _MOST_STAGES:
        raise NumeracyError(
            f"The recipe {name} is pretrained with itself, without end. Give its last stage no pretraining."
        )
    # No weight depends on the decoder, so a stage that writes digits may come before one that calculates.
    if shared := next((key for key in block if key in _SHARED_BY_STAGES and key != "decoder"), None):
        raise NumeracyError(f"All stages train one model, so set {shared} outside pretraining.")
    settings: dict[str, Any] = {"test_splits": []} | _settings(name, budget, block)
    if settings.get("data", "") is None:  # In place of its recipe's own.
        del settings["data"]
        block.pop("data", None)
    inherited = (*_SHARED_BY_STAGES, *(() if "data" in settings else _DATA_SETTINGS))
    defaults = {key: getattr(recipe, key) for key in ("lora", "lora_rank", "lora_relative", "precision")}
    stage = _validate(name, defaults | settings | {key: getattr(recipe, key) for key in inherited if key not in block})
    first_stage(stage, budget, depth + 1)
    return name, stage


def _settings(name: str, budget: str, overrides: Mapping[str, Any], for_questions: bool = False) -> dict[str, Any]:
    builtin = builtin_recipes()
    if not Path(name).is_file() and name not in builtin:
        raise NumeracyError(f"There is no recipe file or built-in recipe {name!r}. {suggest(name, builtin)}")
    settings = _read_yaml(Path(name) if Path(name).is_file() else builtin[name])
    check_format_version(settings.pop("format_version", FORMAT_VERSION), FORMAT_VERSION, f"The recipe {name}")

    budgets = settings.pop("budgets", None) or {"cpu": {}}
    if not isinstance(budgets, dict) or not all(isinstance(block, dict | None) for block in budgets.values()):
        raise NumeracyError(f"In {name}, budgets must hold a block of settings under cpu, gpu or paper.")
    for block_name, block in budgets.items():
        if block_name not in BUDGETS:
            raise NumeracyError(f"Unknown budget {block_name!r} in {name}. {suggest(str(block_name), BUDGETS)}")
        _check_block(name, block or {})  # A misspelling should show today, not when that budget is first used.
    if budget not in budgets:
        raise NumeracyError(f"The recipe {name} has no budget {budget!r}. {suggest(budget, budgets)}")

    _check_block(name, settings)
    settings |= budgets[budget] or {}
    of_questions = settings.pop(_FOR_QUESTIONS, {})
    settings |= of_questions if for_questions else {}
    for key, value in overrides.items():
        block_name, _, inner = key.partition(".")
        if (
            inner
            and block_name in ("columns", "pretraining", "mix", "validation_mix")
            and isinstance(block := settings.get(block_name) or {}, dict)
        ):
            settings[block_name] = block | {inner: value}
        else:
            settings[key] = value
    _check_keys(settings)
    return settings


def _check_block(name: str, block: Mapping[Any, Any]) -> None:
    if not isinstance(of_questions := block.get(_FOR_QUESTIONS, {}), dict):
        raise NumeracyError(f"In {name}, {_FOR_QUESTIONS} must hold a block of settings.")
    _check_keys([*(key for key in block if key != _FOR_QUESTIONS), *of_questions])


def _validate(name: str, settings: dict[str, Any]) -> Recipe:
    try:
        return Recipe(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            raise NumeracyError(f"The recipe {name} does not say which {key} to use. Add --set {key}=...") from error
        raise NumeracyError(f"The setting {key} cannot be {problem['input']!r}. {problem['msg']}.") from error


def _check_keys(keys: Iterable[Any]) -> None:
    for key in keys:
        if key not in Recipe.model_fields:
            raise NumeracyError(f"Unknown recipe setting {key!r}. {suggest(str(key), Recipe.model_fields)}")


class _RecipeLoader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is set twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


# YAML would read the Norwegian locale `no` as false. Pydantic turns the words into booleans where one is due.
_RecipeLoader.add_constructor("tag:yaml.org,2002:bool", lambda loader, node: node.value)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.load(read_text(path), _RecipeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or "it holds a control character"
        raise NumeracyError(f"{where} is not valid YAML: {problem}. Correct it there.") from error
    if not isinstance(settings, dict):
        raise NumeracyError(f"{path} is not a recipe. Write one `setting: value` on each line.")
    return settings
