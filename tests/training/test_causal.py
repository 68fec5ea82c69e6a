"""Training GPT-2 and Llama with TRL."""

import re

import pytest
import torch
from grids import grid
from runs import interrupt
from support import PAIRS, run_without_numeracy, write_csv

from numeracy import NumeracyError, ask, evaluate, retrofit, train
from numeracy.models.loading import load_checkpoint

TEXT = "the fee is 1,204.07 and 12 more, or .5 of 3"
QUICK = {"max_target_tokens": 6, "validation_rows": 2, "precision": "float32", "batch_size": 4}


@pytest.fixture(params=["gpt2", "llama"])
def stock(request, stock_folders):
    return stock_folders[request.param]


@pytest.mark.parametrize("lora", [False, True])
def test_sft_learns_the_answers_and_the_place_table(stock, tmp_path, lora):
    rows = [{"question": "how many", "context": f"the box has {n} cups", "answer": "42"} for n in range(10, 30)]
    data, settings = write_csv(tmp_path / "rows.csv", rows), QUICK | {"max_steps": 30, "learning_rate": 1e-2}
    record = train("finetune", out=tmp_path / "out", model=stock, data=data, lora=lora, **settings)
    model, _ = load_checkpoint(tmp_path / "out")
    assert model.base_model.digit_places.weight[1:].any()
    history = record["training"]["history"]
    assert history[-1]["validation_loss"] < history[0]["validation_loss"]
    if not lora:
        assert evaluate(tmp_path / "out", data)["all"]["exact_match"] == 1
        assert ask("how many", "the box has 11 cups", model=tmp_path / "out").value == 42


def test_trained_models_stand_alone_and_their_cards_run(stock_folders, questions_csv, tmp_path):
    code, expected = "import os, transformers\n", []
    for kind, data in (("llama", questions_csv), ("gpt2", write_csv(tmp_path / "pairs.csv", PAIRS))):
        out = tmp_path / kind
        train("finetune", out=out, model=stock_folders[kind], data=data, max_steps=2, score_before=False, **QUICK)
        code += f"os.chdir({str(out)!r})\n" + (out / "README.md").read_text().split("```python\n")[1].split("```")[0]
        code += "model = transformers.AutoModelForCausalLM.from_pretrained('.', trust_remote_code=True)\n"
        code += f"print('>', model(**tokenizer({TEXT!r}, return_tensors='pt')).logits.sum().item())\n"
        model, tokenizer = load_checkpoint(out)
        expected.append(model(**tokenizer(TEXT, return_tensors="pt")).logits.sum().item())
    printed = re.findall(r"(?m)^> (\S+)$", run_without_numeracy(code, tmp_path))
    assert list(map(float, printed)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "lora"), grid(["gpt2", "llama"], [False, True], quick=[("gpt2", True), ("llama", False)])
)
def test_grpo_follows_sft_and_is_rewarded(stock_folders, questions_csv, tmp_path, kind, lora):
    first = {f"pretraining.{key}": value for key, value in (QUICK | {"max_steps": 25, "learning_rate": 1e-2}).items()}
    settings = QUICK | {"max_steps": 4, "eval_steps": 2, "learning_rate": 1e-3, "lora": lora} | first
    record = train("causal-grpo", out=tmp_path / "out", model=stock_folders[kind], data=questions_csv, **settings)
    assert record["pretraining"]["data"]["splits"]["train"] == record["data"]["splits"]["train"]
    history = record["training"]["history"]
    assert history[0]["validation_loss"] != history[1]["validation_loss"]
    assert lora or 0 < max(entry["train_reward"] for entry in history) < 1
    assert "GRPO" in (tmp_path / "out/README.md").read_text()


@torch.no_grad()
def test_grpo_scores_a_padded_answer_as_it_was_written(stock):
    from numeracy.training.tasks.trl_trainers import count_positions_from_text

    model, tokenizer = retrofit(stock)
    torch.manual_seed(1)
    torch.nn.init.normal_(model.eval().base_model.digit_places.weight)
    model.base_model.register_forward_pre_hook(count_positions_from_text, with_kwargs=True)
    alone, padded = (
        tokenizer(texts, padding=True, padding_side="left", return_tensors="pt") for texts in (["12"], ["12", TEXT])
    )
    torch.testing.assert_close(model(**padded).logits[0, -1], model(**alone).logits[0, -1], atol=1e-4, rtol=0)


@pytest.mark.parametrize("extra", [{}, {"grpo_samples": 2}])
def test_an_interrupted_run_resumes_to_the_same_weights(stock_folders, questions_csv, tmp_path, monkeypatch, extra):
    settings = QUICK | {"model": stock_folders["llama"], "data": questions_csv, "max_steps": 4, "eval_steps": 2} | extra
    whole = train("finetune", out=tmp_path / "whole", **settings)
    interrupt(monkeypatch, lambda out: train("finetune", out=out, **settings), tmp_path / "resumed", 2)
    resumed = train("finetune", out=tmp_path / "resumed", **settings)
    assert resumed["training"]["history"][-1]["validation_loss"] == whole["training"]["history"][-1]["validation_loss"]
    assert (tmp_path / "resumed/model.safetensors").read_bytes() == (tmp_path / "whole/model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("t5", {"grpo_samples": 2}, "GRPO is for causal models"),
        ("gpt2", {"grpo_samples": 3}, "no multiple of grpo_samples"),
        ("gpt2", {"number_format": "scientific"}, "Use character or subword"),
        ("gpt2", {"contrastive_weight": 0.5}, "BART or T5"),
        ("gpt2", {"max_input_tokens": 1020}, "plus max_target_tokens is 1026"),
    ],
)
def test_what_does_not_suit_a_causal_model_is_refused(stock_folders, questions_csv, tmp_path, kind, settings, message):
    with pytest.raises(NumeracyError, match=message):
        train("finetune", out=tmp_path / "out", model=stock_folders[kind], data=questions_csv, **QUICK | settings)
