"""Every `paper` budget takes its first steps, validates, saves and is scored, with all its settings as they are.

The runs start in a folder in which each backbone's Hub id is the path of a tiny one, and the datasets are short.
"""

import json
import shutil
from dataclasses import replace
from functools import cache
from importlib import resources
from itertools import islice
from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub import constants
from publishers import write_built, write_downloads
from runs import weights
from safetensors.torch import save_file
from support import PAIRS, QUESTIONS, write_csv

from numeracy import NumeracyError, train
from numeracy.data import sources
from numeracy.data.catalog import DATASETS, build_dataset
from numeracy.dataset_scripts.contextual_bias import builder as contextual_bias
from numeracy.evaluation import metrics
from numeracy.evaluation.model_metrics import MOVERSCORE_MODEL
from numeracy.models.bundled import bundled_names
from numeracy.training.recipe import builtin_recipes, describe, first_stage, load_recipe
from numeracy.training.run_folder import RunFolder
from numeracy.training.studies.report import tables
from numeracy.training.studies.run import finished_records, load_study, run_study, runs_of

BUDGET, STEPS = "paper", 2  # The first step's learning rate is zero.
TRAINING_ROWS, OTHER_ROWS = 64, 16
# The kind of tiny checkpoint, by a part of the Hub id. The first that fits counts.
KINDS = {"bart": "bart", "t5": "t5", "roberta": "roberta", "bert": "bert", "SmolLM": "llama"}

pytestmark = pytest.mark.slow


def distinct_runs():
    """One run for each set of resolved settings, whatever its seed."""
    runs = {}
    for file in sorted(Path(str(resources.files("numeracy.training.studies"))).glob("*.yaml")):
        study = load_study(name := file.name.partition(".")[0], BUDGET)
        for run in runs_of(study, {}, BUDGET):
            settings = describe(load_recipe(run.recipe, BUDGET, run.settings | {"seed": 0}))
            key = json.dumps([name, run.question_only, settings], sort_keys=True)
            runs.setdefault(key, pytest.param(study, run, id=f"{name}:{run.variant}"))
    return list(runs.values())


class StopEarly(transformers.TrainerCallback):
    """Brings a stage's first validation and save forward, and ends the stage there."""

    def on_step_end(self, args, state, control, **kwargs):
        if state.global_step == STEPS:
            control.should_log = control.should_evaluate = control.should_save = control.should_training_stop = True


def shortened(dataset):
    def first_rows(split, rows):
        return list(islice(rows(), TRAINING_ROWS if split == "train" else OTHER_ROWS)).copy

    configs = {
        config: {split: first_rows(split, rows) for split, rows in splits.items()}
        for config, splits in dataset.configs.items()
    }
    return replace(dataset, configs=configs)


def make_terse(folder, kind):
    """A random model never ends its answer, and beams of hundreds of tokens would take most of the time."""
    tensors, end = weights(folder), transformers.AutoConfig.from_pretrained(folder).eos_token_id
    if kind == "bart":
        tensors["final_logits_bias"][0, end] = 20
    elif kind == "t5":  # Its output layer is its embeddings, and has no bias.
        tensors["shared.weight"][:, 0] = 20
        tensors["shared.weight"][end, 0] = 60
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})


@pytest.fixture(scope="module")
def workplace(tmp_path_factory, stock_folders):
    folder = tmp_path_factory.mktemp("paper")
    shutil.copytree(stock_folders["bert"], folder / MOVERSCORE_MODEL)
    write_csv(folder / "questions.csv", QUESTIONS)
    write_csv(folder / "pairs.csv", PAIRS)
    write_built(folder)
    downloads = write_downloads(folder / "downloads")
    entities, fresh_epochs = contextual_bias.estimated_entities()[:3], contextual_bias.fresh_epochs

    @cache
    def short_dataset(name, rows=None):
        is_ours = DATASETS[name].is_generated or name == contextual_bias.NAME
        assert is_ours or name in downloads, f"Add {name} to tests/publishers.py."
        return shortened(build_dataset(name, downloads.get(name), rows=rows))

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        patch.setattr(sources, "build_dataset", short_dataset)
        patch.setattr(contextual_bias, "estimated_entities", entities.copy)
        patch.setattr(contextual_bias, "fresh_epochs", lambda _, *args, **kwargs: fresh_epochs(1, *args, **kwargs))
        patch.setattr(metrics, "RESAMPLES", 10)
        patch.setattr("transformers.trainer.DEFAULT_CALLBACKS", [transformers.DefaultFlowCallback, StopEarly])
        yield


@pytest.fixture
def provide(workplace, stock_folders):
    """Puts a tiny model wherever a recipe looks for the one that it starts from."""

    def provide(recipe):
        model = Path(recipe.model)
        if model.parent == Path("runs"):  # An earlier recipe's result.
            provide(load_recipe(model.name, BUDGET, {}))
            train(model.name, out=model, budget=BUDGET)
        elif not model.exists() and recipe.model not in bundled_names():
            kind = next((kind for part, kind in KINDS.items() if part in model.name), None)
            assert kind, f"Add {model.name} to KINDS."
            make_terse(shutil.copytree(stock_folders[kind], model), kind)

    return provide


@pytest.fixture
def saves(monkeypatch):
    """Whether the weights had moved, for each stage that left a checkpoint to resume from."""
    moved, remove_checkpoints = [], RunFolder.remove_checkpoints

    def look_then_remove(folder):
        if folder.last_checkpoint():
            before, after = weights(folder.base), weights(folder.path)
            moved.append(any(not torch.equal(before[name], after[name]) for name in before))
        remove_checkpoints(folder)

    monkeypatch.setattr(RunFolder, "remove_checkpoints", look_then_remove)
    return moved


def check_stages(record, recipe, saves):
    """From the last stage back to the first."""
    while recipe:
        validation = record["training"]["history"][-1]
        assert validation["step"] == record["training"]["steps"] == STEPS
        assert validation[f"validation_{recipe.select_by}"] is not None
        assert saves.pop()
        assert record["metrics"]
        record, (_, recipe) = record["pretraining"], first_stage(recipe, BUDGET) or (None, None)
    assert record is None


def own_data(name):
    """The one setting that a recipe for the user's own data leaves open."""
    try:
        load_recipe(name, BUDGET, {})
    except NumeracyError:
        recipe = load_recipe(name, BUDGET, {"data": "any"})
        return {"data": "pairs.csv" if recipe.masking or recipe.pretraining is not None else "questions.csv"}
    return {}


@pytest.mark.parametrize("name", builtin_recipes())
def test_a_recipe_starts(provide, saves, tmp_path, name):
    provide(recipe := load_recipe(name, BUDGET, own_data(name)))
    check_stages(train(name, out=tmp_path, budget=BUDGET, **own_data(name)), recipe, saves)


@pytest.mark.parametrize(("study", "run"), distinct_runs())
def test_a_variant_starts_and_fills_its_rows(provide, saves, tmp_path, study, run):
    provide(recipe := load_recipe(run.recipe, BUDGET, run.settings))
    run_study(study, [run], tmp_path, tmp_path / "models", BUDGET, jobs=1)
    record = finished_records([run], tmp_path, BUDGET)[run.name]
    if not run.question_only:
        check_stages(record, recipe, saves)
    # A column that names a wrong split or metric would only show as a gap, after all the training.
    for title, table in study.comparisons.items():
        if run.variant in study.variants_by_table[title]:
            for place, metric in table.columns.values():
                split, _, kind = place.partition("/")
                scores = record["metrics"][split]
                assert metric in (scores["by_type"][kind] if kind else scores)
    assert tables(study, {run.variant: [record]}) != tables(study, {})
