"""Checks the CUDA and half-precision paths against float32 on the CPU, times them, and writes a record.

    python benchmarks/gpu.py [--only answers forward training speed] [--out FILE]

It downloads nothing, and exits with 1 if a check fails. Without a GPU it checks half precision on the CPU.
"""

import argparse
import copy
import math
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForMaskedLM, AutoModelForSeq2SeqLM, AutoTokenizer

from numeracy import ask, evaluate, retrofit, train
from numeracy.dataset_scripts.contextual_bias.builder import build
from numeracy.io.records import hardware, library_versions, write_record
from numeracy.models.loading import best_device, load_checkpoint, quiet_transformers

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
from support import PAIRS, QUESTIONS, encode, save_tiny_checkpoint, write_csv  # noqa: E402

DEVICE = best_device()
DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
# The share of answers that must equal the CPU's, and the relative error allowed in logits.
AGREEMENT = {"float32": 0.99, "bfloat16": 0.9, "float16": 0.95}
TOLERANCE = {"float32": 1e-3, "bfloat16": 0.1, "float16": 0.02}
DECODERS = {
    "t5": ("digits", "calculation"),
    "bart": ("digits", "calculation"),
    "bert": ("digits", "places", "regression", "log_value"),
    "roberta": ("regression", "log_value", "signs"),
    "gpt2": (None,),
    "llama": (None,),
}
TABLE = (
    "| Region | 2023 | 2024 |\n|---|---|---|\n| North | 1,200 | 1,500 |\n| South | 800 | 760 |\n| West | 430 | 645 |"
)
TABLE_QUESTIONS = [
    question.format(region)
    for region in ("North", "South", "West")
    for question in ("What was {} in 2024?", "What was the percentage change in {}?", "What is the average of {}?")
] + ["What was the total in 2023?", "Which region was highest in 2024?"]
RUNS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "T5, calculations, LoRA and Muon": ("finetune", "t5", {"lora": True, "lora_rank": 32, "optimizer": "muon"}),
    "BART, calculations, beams": ("finetune", "bart", {"beams": 2}),
    "T5, digits": ("finetune", "t5", {"decoder": "digits"}),
    "BART, Arithmetic-Based Pretraining": ("arithmetic-pretraining", "bart", {"max_target_tokens": 48}),
    "GenBERT, masked LM": ("finetune", "bert", {"masked_lm_weight": 0.5, "position_shift": True}),
    "GenBERT, places": ("finetune", "bert", {"decoder": "places", "place_offset": True, "coupled_positions": True}),
    "NumNet, signs": ("finetune", "roberta", {"decoder": "signs", "optimizer": "muon"}),
    "NumNet, log value": ("finetune", "roberta", {"decoder": "log_value"}),
    "Llama, LoRA": ("finetune", "llama", {"lora": True}),
    "GPT-2, GRPO": ("causal-grpo", "gpt2", {"learning_rate": 1e-4, "max_steps": 4, "eval_steps": 2}),
    "Calculator, texts and tables": ("calculator", "calculator", {"learning_rate": 5e-5, "max_target_tokens": 64}),
}

Check = Callable[[], dict[str, Any]]  # Its figures, with `passed`.
_SCRATCH = tempfile.TemporaryDirectory()
SCRATCH = Path(_SCRATCH.name)


@cache
def tiny(kind: str) -> Path:
    with quiet_transformers():
        return Path(save_tiny_checkpoint(kind, SCRATCH / kind))


def moved(pair: tuple[Any, Any], dtype: str, device: str = DEVICE) -> tuple[Any, Any]:
    return copy.deepcopy(pair[0]).to(device, DTYPES[dtype]), pair[1]


@cache
def questions(kind: str) -> tuple[list[str], list[str]]:
    if kind == "tables":
        return TABLE_QUESTIONS, [TABLE] * len(TABLE_QUESTIONS)
    rows = build(None, 0).configs["default"]["test_ood"]()[:256]
    return [row["question"] for row in rows], [row["passage"] for row in rows]


def replies(pair: tuple[Any, Any], kind: str) -> list[str | None]:
    asked, contexts = questions(kind)
    return [answer.text for answer in ask(asked, contexts=contexts, model=pair, abstain=False)]


@cache
def bundled(name: str, kind: str) -> tuple[tuple[Any, Any], list[str | None]]:
    pair = load_checkpoint(name)
    return pair, replies(pair, kind)


def same_answers(name: str, kind: str, dtype: str) -> dict[str, Any]:
    pair, wanted = bundled(name, kind)
    agreement = sum(a == b for a, b in zip(wanted, replies(moved(pair, dtype), kind), strict=True)) / len(wanted)
    # A model that writes digits is unsure of its last ones, so there any rounding changes many answers.
    least = AGREEMENT[dtype] if name == "calculator" or dtype == "float32" else 0.5
    return {"passed": agreement >= least, "agreement": agreement, "rows": len(wanted)}


def answer_checks() -> Iterator[tuple[str, Check]]:
    for name, kind in (("calculator", "texts"), ("calculator", "tables"), ("genbert-digit-aware", "texts")):
        for dtype in DTYPES:
            yield f"{name}, {kind}, {dtype}", partial(same_answers, name, kind, dtype)


def same_forward(kind: str, decoder: str | None, dtype: str) -> dict[str, Any]:
    """Also takes a backward pass, and answers a padded batch."""
    pair = retrofit(tiny(kind), decoder=decoder)
    places = next(weight for name, weight in pair[0].named_parameters() if "digit_places" in name)
    places.data.normal_(std=0.1, generator=torch.Generator().manual_seed(0))  # As if trained.
    texts = ["the box has 70,305.5 cups and 17 more", "there are 12 pens and 3 more"]
    batch = encode(pair[1], texts, text_target=["70322.5", "15"], padding=True, return_tensors="pt")
    batch["labels"] = batch["labels"].masked_fill(batch["labels"] == pair[1].pad_token_id, -100)
    if decoder is None:
        batch["labels"] = batch["input_ids"]
    wanted = pair[0].eval()(**batch).logits.detach()
    model, tokenizer = moved(pair, dtype)
    outputs = model(**batch.to(DEVICE))
    outputs.loss.backward()
    error = float((outputs.logits.detach().float().cpu() - wanted).norm() / wanted.norm())
    ask(["how many"] * 2, contexts=texts, model=(model, tokenizer))
    # Gradients in float16 need a loss scale, which is the trainer's job.
    gradients = [weight.grad for weight in model.parameters() if weight.grad is not None and dtype != "float16"]
    is_finite = all(each.isfinite().all() for each in [outputs.loss, *gradients])
    return {"passed": is_finite and error < TOLERANCE[dtype], "relative_error": error}


def forward_checks() -> Iterator[tuple[str, Check]]:
    for kind, decoders in DECODERS.items():
        for decoder in decoders:
            for dtype in DTYPES:
                yield ", ".join(filter(None, (kind, decoder, dtype))), partial(same_forward, kind, decoder, dtype)


def learns(name: str, precision: str) -> dict[str, Any]:
    """The loss must fall, and the saved model must score on the CPU what its record says."""
    recipe, kind, own = RUNS[name]
    out = Path(tempfile.mkdtemp(dir=SCRATCH))
    rows = PAIRS if recipe == "arithmetic-pretraining" else QUESTIONS
    if kind == "calculator":
        totals = (f"| Year | Cups |\n|---|---|\n| 2023 | {count} |\n| 2024 | 7 |" for count in range(10, 22))
        rows = rows + [
            {"question": "And all in all?", "context": table, "answer": str(17 + n)} for n, table in enumerate(totals)
        ]
    data = write_csv(out / "rows.csv", rows)
    settings = {"batch_size": 4, "learning_rate": 1e-2, "max_steps": 18, "eval_steps": 6, "max_target_tokens": 12}
    settings |= {"patience": None, "precision": precision, "select_by": "loss", "score_before": False} | own
    if recipe == "causal-grpo":
        settings["pretraining"] = {"recipe": "causal-sft", "data": None, "max_steps": 12, "learning_rate": 1e-2}
    record = train(recipe, out=out / "model", model=kind if kind == "calculator" else tiny(kind), data=data, **settings)
    # GRPO's own loss is about zero by construction.
    losses = [entry["train_loss"] for entry in record["training"]["history"]]
    passed = all(map(math.isfinite, losses)) and (recipe == "causal-grpo" or losses[-1] < losses[0])
    if recipe != "arithmetic-pretraining":  # Whose rows are mined while it runs.
        on_cpu = evaluate(load_checkpoint(out / "model"), data, split="validation")["validation"]
        recorded = record["metrics"]["validation"]
        passed &= all(math.isclose(on_cpu[key], recorded[key], rel_tol=0.01) for key in ("exact_match", "mae"))
    return {"passed": passed and record["training"]["precision"] == precision, "losses": losses}


def training_checks() -> Iterator[tuple[str, Check]]:
    for name in RUNS:
        for precision in ("float32", "bfloat16"):
            yield f"{name}, {precision}", partial(learns, name, precision)


def rate(work: Callable[[], object], rows: int, rounds: int = 7) -> dict[str, Any]:
    """Rows a second, as the median of the rounds after two to warm up."""
    taken = []
    for _ in range(2 + rounds):
        started = time.perf_counter()
        work()
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        taken.append(time.perf_counter() - started)
    return {"passed": True, "rows_a_second": round(rows / median(taken[2:]), 1)}


def asking_rate(device: str, dtype: str) -> dict[str, Any]:
    pair = moved(bundled("calculator", "texts")[0], dtype, device)
    return rate(partial(replies, pair, "texts"), len(questions("texts")[0]), rounds=3)


@cache
def full_size(kind: str) -> tuple[Any, Any]:
    """Random weights of the size of bert-base, or of bart-large, which the `paper` budgets train."""
    auto_class = AutoModelForMaskedLM if kind == "bert" else AutoModelForSeq2SeqLM
    with quiet_transformers(), torch.device(DEVICE):
        auto_class.from_config(AutoConfig.for_model(kind)).save_pretrained(SCRATCH / f"full-{kind}")
    AutoTokenizer.from_pretrained(tiny(kind)).save_pretrained(SCRATCH / f"full-{kind}")
    model, tokenizer = retrofit(SCRATCH / f"full-{kind}")
    return model.to(DEVICE).train(), tokenizer


def step_rate(kind: str, rows: int, tokens: int, dtype: str) -> dict[str, Any]:
    model, tokenizer = full_size(kind)
    limits = {"truncation": True, "max_length": tokens, "return_tensors": "pt"}
    batch = encode(tokenizer, ["the box has 305.5 cups " * tokens] * rows, text_target=["322.5"] * rows, **limits)
    batch, optimizer = batch.to(DEVICE), torch.optim.AdamW(model.parameters(), 1e-5, fused=True)

    def step() -> None:
        with torch.autocast(DEVICE, torch.bfloat16, enabled=dtype == "bfloat16"):
            loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return rate(step, rows)


def timings() -> Iterator[tuple[str, Check]]:
    for device, dtype in (("cpu", "float32"), ("cuda", "float32"), ("cuda", "bfloat16")):
        yield f"Asking the calculator, {device}, {dtype}", partial(asking_rate, device, dtype)
    for title, *sizes in (("GenBERT on bert-base", "bert", 16, 512), ("bart-large", "bart", 8, 1024)):
        for dtype in ("float32", "bfloat16"):
            yield f"Training {title}, {sizes[1]} rows of {sizes[2]} tokens, {dtype}", partial(step_rate, *sizes, dtype)


GROUPS = {"answers": answer_checks, "forward": forward_checks, "training": training_checks, "speed": timings}


def outcome(name: str, check: Check) -> dict[str, Any]:
    try:
        result = check()
    except Exception as error:  # noqa: BLE001  One failure should not cost the rest of someone's time on a GPU.
        traceback.print_exc(limit=-4)
        result = {"passed": False, "error": type(error).__name__}
    print(
        "ok    " if result["passed"] else "FAILED", name, {k: v for k, v in result.items() if k != "passed"}, flush=True
    )
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    usual = [group for group in GROUPS if group != "speed" or DEVICE == "cuda"]
    parser.add_argument("--only", nargs="+", choices=usual, default=usual)
    parser.add_argument("--out", type=Path, default=ROOT / "runs/gpu.json")
    arguments, started = parser.parse_args(), time.monotonic()
    groups = {group: {name: outcome(name, check) for name, check in GROUPS[group]()} for group in arguments.only}
    about = {"seconds": round(time.monotonic() - started), "hardware": hardware(), "versions": library_versions()}
    write_record(arguments.out, {"groups": groups, **about})
    sys.exit(not all(result["passed"] for results in groups.values() for result in results.values()))
