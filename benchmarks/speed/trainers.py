"""Our recipes against the default trainer, and the cost of the contrastive loss."""

import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas
import torch
import transformers
from timing import Line, drop_examples, seconds, time_ratio
from torch.utils.flop_counter import FlopCounterMode
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback

from numeracy import NumeracyTrainer, retrofit, train
from numeracy.data.sources import open_data
from numeracy.data.splits import subsample
from numeracy.io.examples import Example
from numeracy.models.loading import load_checkpoint
from numeracy.training.allocator import reuse_freed_memory
from numeracy.training.masking import with_inferable_numbers
from numeracy.training.recipe import Recipe, load_recipe
from numeracy.training.tasks import task_for

HELD_OUT_ROWS = 128
# So that both trainers do the same work: all weights learn to write digits, with AdamW.
LIKE_THE_DEFAULT = {
    "quickstart": {"significant_digits": 1, "lora": False, "optimizer": "adamw", "learning_rate": 5e-4},
    "drop-t5": {},
}


class _Stopwatch(TrainerCallback):
    """From the start of training to the end of its last step, so without loading, validating and saving."""

    elapsed = 0.0

    def on_train_begin(self, *arguments: Any, **options: Any) -> None:
        self._started = time.perf_counter()

    def on_step_end(self, *arguments: Any, **options: Any) -> None:
        _Stopwatch.elapsed = time.perf_counter() - self._started


def _by_recipe(name: str, rows: list[Example], out: Path) -> tuple[Any, str]:
    (out / "data").mkdir()
    for split, part in (("train", rows), ("validation", [replace(rows[0], context="None.")])):
        table = pandas.DataFrame([(row.question, row.context, row.answer) for row in part])
        table.set_axis(["question", "context", "answer"], axis=1).to_parquet(out / f"data/{split}.parquet")
    once = {"train_rows": None, "epochs": 1, "max_steps": None, "eval_steps": None, "score_before": False}
    plain = {"data_config": None, "validation_split": "validation", "test_splits": None, "select_by": "loss"}
    record = train(name, out=out / "model", data=out / "data", **once, **plain, **LIKE_THE_DEFAULT[name])
    return load_checkpoint(out / "model")[0], record["training"]["precision"]


def _by_default_trainer(name: str, rows: list[Example], out: Path) -> tuple[Any, str]:
    recipe = load_recipe(name, "cpu", LIKE_THE_DEFAULT[name])
    model, tokenizer = retrofit(recipe.model)
    arguments = Seq2SeqTrainingArguments(
        str(out),
        num_train_epochs=1,
        per_device_train_batch_size=recipe.batch_size,
        gradient_accumulation_steps=recipe.gradient_accumulation,
        learning_rate=recipe.learning_rate,
        save_strategy="no",
        use_cpu=True,
        disable_tqdm=True,
    )
    collator = DataCollatorForSeq2Seq(tokenizer, model)
    Seq2SeqTrainer(model, arguments, collator, train_dataset=_features(recipe, rows)).train()
    return model, "float32"


def _features(recipe: Recipe, rows: list[Example]) -> list[dict[str, Any]]:
    return task_for(*retrofit(recipe.model), recipe).features(rows, "train")[0]


def _alone(row: dict[str, Any]) -> dict[str, torch.Tensor]:
    return {name: torch.tensor([ids]) for name, ids in row.items()}


def _variant(fit: Callable[..., tuple[Any, str]], name: str, rows: list[Example], held_out: list[Example]) -> Line:
    transformers.trainer.DEFAULT_CALLBACKS.append(_Stopwatch)
    with tempfile.TemporaryDirectory() as folder:
        model, precision = fit(name, rows, Path(folder))
    features = _features(load_recipe(name, "cpu", LIKE_THE_DEFAULT[name]), held_out)
    with torch.no_grad():
        loss = fmean(model.eval()(**_alone(row)).loss.item() for row in features)
    return {"seconds": _Stopwatch.elapsed, "held_out_loss": loss, "precision": precision}


def _needed_operations(recipe: Recipe, rows: list[Example]) -> float:
    """Of the matrix products in both passes, without padding. Estimated from a sample."""
    model, sample = retrofit(recipe.model)[0], _features(recipe, subsample(rows, 24, 0))
    with FlopCounterMode(display=False) as counter:
        for row in sample:
            model.train()(**_alone(row)).loss.backward()
    return counter.get_total_flops() * len(rows) / len(sample)


def _matmul_rate(precision: str) -> float:
    matrix = torch.randn(2048, 2048, dtype=getattr(torch, precision))
    return 2 * 2048**3 / min(seconds(lambda: matrix @ matrix) for _ in range(10))


def recipes() -> Iterator[Line]:
    generated = open_data("contextual-bias-qa").examples("validation", "en", locale_was_chosen=True)
    for name, examples, count in (("quickstart", generated, 480), ("drop-t5", drop_examples(), 240)):
        passages = set(sorted({row.passage for row in examples})[::4])
        held_out = subsample([row for row in examples if row.passage in passages], HELD_OUT_ROWS, 0)
        rows = subsample([row for row in examples if row.passage not in passages], count, 0)
        # A process for each, since the allocator's settings last. Ours are made first, as the command makes them.
        with ProcessPoolExecutor(1, get_context("spawn"), reuse_freed_memory) as pool:
            ours = pool.submit(_variant, _by_recipe, name, rows, held_out).result()
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            default = pool.submit(_variant, _by_default_trainer, name, rows, held_out).result()
        rate = _needed_operations(load_recipe(name, "cpu", LIKE_THE_DEFAULT[name]), rows) / ours["seconds"]
        yield {
            "case": f"`{name}`",
            "ratio": default["seconds"] / ours["seconds"],
            "rows": count,
            "ours": ours,
            "baseline": default,
            "share_of_matmul_rate": rate / _matmul_rate(ours["precision"]),
        }


def contrastive() -> Iterator[Line]:
    reuse_freed_memory()
    recipe = load_recipe("arithmetic-pretraining", "cpu", {"data": "drop"})
    model, tokenizer = retrofit(recipe.model, digit_places=recipe.digit_places)
    rows = subsample(with_inferable_numbers(drop_examples(), "validation", "en"), 8 * recipe.batch_size, 0)
    features, collate = task_for(model, tokenizer, recipe).features(rows, "train")[0], DataCollatorForSeq2Seq(tokenizer)
    batches = [collate(features[start::8]) for start in range(8)]
    optimizer = torch.optim.AdamW(model.parameters(), 0, fused=True)

    def step(trainer: NumeracyTrainer, remaining: Iterator[Any]) -> None:
        trainer.compute_loss(model.train(), dict(next(remaining))).backward()
        optimizer.step()
        optimizer.zero_grad()

    with tempfile.TemporaryDirectory() as folder:
        arguments = Seq2SeqTrainingArguments(folder, use_cpu=True)
        trainers = (
            NumeracyTrainer(model, arguments, processing_class=tokenizer, contrastive_weight=w) for w in (0.5, 0)
        )
        yield time_ratio(*(partial(step, each, cycle(batches)) for each in trainers), 7) | {"case": recipe.model}
