"""Two CPU processes under torchrun. They are started once, since that takes longer than all their work."""

import json
from pathlib import Path

import pytest
import torch
from runs import weights
from support import PAIRS, QUESTIONS, run_python, write_csv

from numeracy import evaluate, train

TORCHRUN = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
TORCHRUN += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
# An epoch of 22 rows ends with a short step. Dropout would draw other masks for other batches.
SMALL = {"recipe": "finetune", "batch_size": 4, "max_steps": 8, "eval_steps": 4, "dropout": 0, "learning_rate": 1e-3}
SMALL |= {"max_target_tokens": 6, "precision": "float32", "patience": None, "eval_batch_size": 1}
CONTRASTIVE = {"contrastive_weight": 0.5}
RUNS = {
    "t5": ("t5", {}),
    "one row left over": ("bart", {"batch_size": 2, "train_rows": 7, "decoder": "digits"}),
    "accumulation": ("t5", {"batch_size": 2, "gradient_accumulation": 4, "select_by": "exact_match"}),
    "lora": ("t5", {"lora": True}),
    "genbert": ("bert", {}),
    "numnet": ("roberta", {"architecture": "numnet"}),
    "sft": ("llama", {"recipe": "causal-sft"}),
    "contrastive": ("t5", CONTRASTIVE | {"gradient_accumulation": 2, "train_rows": 16}),
    # In their short steps, a process is left with fewer rows or with none.
    "contrastive, split batches": ("bart", CONTRASTIVE | {"train_rows": 7, "contrastive_positives": "combined"}),
    "contrastive, split and accumulated": ("t5", CONTRASTIVE | {"gradient_accumulation": 3, "train_rows": 17}),
    "contrastive, whole batches": ("t5", CONTRASTIVE | {"batch_size": 2, "gradient_accumulation": 4, "train_rows": 13}),
}

pytestmark = pytest.mark.slow


def torchrun(*arguments):
    return run_python(*TORCHRUN, *arguments, GLOO_SOCKET_IFNAME="lo")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("processes")


@pytest.fixture(scope="module")
def jobs(scratch, stock_folders):
    data, pairs = str(write_csv(scratch / "a.csv", QUESTIONS)), str(write_csv(scratch / "pairs.csv", PAIRS))

    def job(name, kind, **settings):
        return SMALL | {"model": str(stock_folders[kind]), "data": data, "out": str(scratch / name)} | settings

    scoring = {"model": str(scratch / "one row left over"), "data": data, "limit": 23, "batch_size": 4}
    return {name: job(name, kind, **settings) for name, (kind, settings) in RUNS.items()} | {
        "two stages": job("two stages", "t5", recipe="pretrain-finetune", data=pairs, metrics=[], max_steps=2)
        | {"pretraining.max_steps": 2, "pretraining.max_target_tokens": 30, "select_by": "loss"},
        "grpo": job("grpo", "llama", recipe="causal-grpo", max_steps=2, pretraining=None, grpo_samples=2),
        "whole": job("whole", "t5", dropout=0.1),
        "stopped": job("resumed", "t5", dropout=0.1, stop_at=4),
        "resumed": job("resumed", "t5", dropout=0.1),
        "odd": job("odd", "t5", batch_size=3),
        "scoring": scoring | {"predictions": str(scratch / "rows.jsonl")},
    }


@pytest.fixture(scope="module")
def ranks(scratch, jobs):
    (scratch / "jobs.json").write_text(json.dumps(jobs))
    result = torchrun(Path(__file__).parents[1] / "under_torchrun.py", scratch / "jobs.json")
    assert result.returncode == 0, result.stderr[-6000:]
    return [json.loads((scratch / f"rank-{rank}.json").read_text()) for rank in range(2)]


@pytest.mark.parametrize("name", RUNS)
def test_two_processes_match_one(ranks, jobs, scratch, tmp_path, name):
    alone, together = train(**jobs[name] | {"out": tmp_path}), ranks[0][name]["result"]
    assert together == ranks[1][name]["result"]
    assert (alone["hardware"]["processes"], together["hardware"]["processes"]) == (1, 2)
    parts = ["train_loss", "train_prediction_loss", "train_contrastive_loss"] if "contrastive" in name else []
    for loss in ("validation_loss", *parts):
        losses = [[entry[loss] for entry in record["training"]["history"]] for record in (alone, together)]
        assert losses[0] == pytest.approx(losses[1], abs=1e-4)
    # Attention ignores the bias of its keys, so Adam follows only the rounding noise there.
    one, two = (
        {key: each for key, each in weights(folder).items() if each.dim() > 1} for folder in (tmp_path, scratch / name)
    )
    torch.testing.assert_close(one, two, rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", ["two stages", "grpo"])
def test_recipes_that_cannot_match_one_process_leave_the_model_that_they_scored(ranks, jobs, scratch, name):
    record = ranks[0][name]["result"]
    assert (record, record["training"]["steps"]) == (ranks[1][name]["result"], 2)
    assert record["metrics"] == evaluate(scratch / name, jobs[name]["data"], split="validation", batch_size=1)
    if name == "grpo":
        assert 0 <= record["training"]["history"][-1]["train_reward"] < 1
    else:
        assert record["pretraining"]["training"]["history"][-1]["train_contrastive_loss"] > 0
        stock, trained = (weights(Path(folder))["shared.weight"] for folder in (jobs[name]["model"], scratch / name))
        assert not torch.equal(stock[:100], trained[:100])


def test_only_the_first_process_writes(ranks):
    assert {"trainer_state.json", "config.json"} < {*ranks[0]["written"]}
    assert {*ranks[1]["written"]} <= {"rng_state_1.pth"}  # No other process knows its random state.


def test_two_processes_resume_to_the_same_weights(ranks, scratch):
    assert ranks[0]["stopped"] == ranks[1]["stopped"] == {"error": "stopped"}
    torch.testing.assert_close(weights(scratch / "resumed"), weights(scratch / "whole"), rtol=0, atol=0)


def test_evaluation_counts_each_row_once(ranks, jobs, scratch, tmp_path):
    assert sorted(rank["scoring"]["asked"] for rank in ranks) == [11, 12]
    alone = evaluate(**jobs["scoring"] | {"predictions": tmp_path / "rows.jsonl"})
    assert alone == ranks[0]["scoring"]["result"] == ranks[1]["scoring"]["result"]
    assert (scratch / "rows.jsonl").read_text() == (tmp_path / "rows.jsonl").read_text()


def test_a_step_that_cannot_be_shared_is_refused(ranks, scratch):
    assert "2 processes cannot share a step of 3 rows" in ranks[1]["odd"]["error"]
    assert not (scratch / "odd").exists()


def test_the_command_prints_its_result_once(stock_folders, questions_csv):
    result = torchrun(
        "-m", "numeracy", "evaluate", stock_folders["t5"], questions_csv, "--max-target-tokens=4", "--json"
    )
    assert json.loads(result.stdout)["all"]["rows"] == len(QUESTIONS), result.stderr
