"""The scripts of the guide to one's own training code, with tiny models in place of theirs."""

import re
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from support import PAIRS, write_csv
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainingArguments

import numeracy

GUIDE = (Path(__file__).resolve().parents[2] / "docs/guides/your-trainer.md").read_text()
SCRIPTS = dict(zip(("pretrained", "merged", "grpo"), re.findall(r"(?s)```python\n(.*?)```", GUIDE), strict=True))


@pytest.mark.parametrize("folder", SCRIPTS)
def test_each_script_trains_and_saves_a_model(folder, stock_folders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for trainer in ("SFTTrainer", "GRPOTrainer"):
        monkeypatch.setattr(f"trl.{trainer}._send_telemetry", lambda self: None)
    # A random model earns no reward, and so would get no gradient.
    monkeypatch.setattr(numeracy, "numeric_reward", lambda completions, **_: [*map(float, range(len(completions)))])
    write_csv(Path("pairs.csv"), PAIRS)
    script = SCRIPTS[folder].replace("google-t5/t5-small", str(stock_folders["t5"]))
    exec(re.sub(r"HuggingFaceTB/[\w-]+", str(stock_folders["llama"]), script), {})
    model, tokenizer = numeracy.retrofit(folder)
    assert any(weight.any() for name, weight in model.named_parameters() if "digit_places" in name)
    assert ("<mask>" in tokenizer.get_vocab()) == (folder == "pretrained")


def test_the_added_loss_is_that_of_our_trainer_and_only_in_training(stock_folders, tmp_path):
    model, tokenizer = numeracy.retrofit(stock_folders["t5"])
    numeracy.add_table_tokens(model, tokenizer)
    rows = numeracy.mine(Dataset.from_list(PAIRS))
    assert all(
        "<mask>" in source and "<mask>" not in target
        for source, target in zip(*(rows[name] for name in ("source", "target")), strict=True)
    )
    features = [tokenizer(row["source"], text_target=row["target"]) for row in rows.select(range(4))]
    batch = DataCollatorForSeq2Seq(tokenizer)(features)
    assert tokenizer.unk_token_id not in batch["input_ids"]
    trainer = numeracy.NumeracyTrainer(model, Seq2SeqTrainingArguments(tmp_path), processing_class=tokenizer)

    def loss(compute):
        torch.manual_seed(0)
        return compute().item()

    plain, scored = (loss(lambda mode=mode: model.train(mode)(**batch).loss) for mode in (True, False))
    wanted = loss(lambda: trainer.compute_loss(model.train(), dict(batch)))
    handle = numeracy.add_contrastive_loss(model, tokenizer)
    assert plain != loss(lambda: model(**batch).loss) == pytest.approx(wanted)
    assert loss(lambda: model.eval()(**batch).loss) == scored
    with pytest.raises(numeracy.NumeracyError, match="no labels"):  # As with label smoothing.
        model.train()(batch["input_ids"], decoder_input_ids=batch["input_ids"])
    handle.remove()
    assert loss(lambda: model.train()(**batch).loss) == plain
