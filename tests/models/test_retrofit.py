"""What every retrofitted model has to do."""

import json
import shutil

import pytest
import torch
from peft import PeftModel
from runs import task_of
from support import encode, logits_of, randomize_places, run_python, run_without_numeracy
from transformers import AutoModelForSeq2SeqLM, DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

from numeracy import NumeracyError, retrofit
from numeracy.modeling.tokenization_formats import NUMBER_FORMATS
from numeracy.models.loading import load_checkpoint
from numeracy.training.lora import with_lora

TEXTS = ["7", "12,345.678 tonnes"]


@pytest.fixture
def retrofitted(stock_folder):
    model, tokenizer = retrofit(stock_folder)
    return randomize_places(model), tokenizer


def train_steps(model, tokenizer, folder, rows=(("90.5 plus 3", "93.5"), ("4.5 times 2", "9")), **arguments):
    settings = {"max_steps": 1, "learning_rate": 1e-2, "use_cpu": True, "disable_tqdm": True} | arguments
    trainer = Seq2SeqTrainer(
        model=model,
        args=Seq2SeqTrainingArguments(str(folder), **settings),
        train_dataset=[dict(encode(tokenizer, text, text_target=answer)) for text, answer in rows],
        data_collator=DataCollatorForSeq2Seq(tokenizer, model),
        processing_class=tokenizer,
    )
    return trainer.train()


def test_no_model_of_ours_would_download_kernels_on_a_gpu(stock_folders, tmp_path):
    stock = stock_folders["bart"]
    made = retrofit(stock)
    for each in made:
        each.save_pretrained(tmp_path)
    assert AutoModelForSeq2SeqLM.from_pretrained(stock).use_kernels  # Once it is false, ours need not say so.
    assert not any(model.use_kernels for model, _ in (made, load_checkpoint(tmp_path), load_checkpoint(stock)))


def with_adapter(model, tokenizer):
    return with_lora(model, task_of((model, tokenizer)).lora_targets(), rank=4)


def assert_gives_stock_logits(name):
    model, tokenizer = retrofit(name)
    assert torch.equal(logits_of(model, tokenizer), logits_of(AutoModelForSeq2SeqLM.from_pretrained(name), tokenizer))
    assert not model.get_encoder().digit_places.weight.any()


@pytest.mark.parametrize("kind", ["bart", "t5", "flan"])
def test_a_fresh_retrofit_gives_the_stock_logits(stock_folders, kind):
    assert_gives_stock_logits(stock_folders[kind])


@pytest.mark.pretrained
@pytest.mark.parametrize(
    "name",
    [
        "google-t5/t5-small",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("google/flan-t5-small", "facebook/bart-base")),
    ],
)
def test_a_fresh_retrofit_of_a_real_model_gives_the_stock_logits(name):
    assert_gives_stock_logits(name)


def test_places_change_the_output(stock_folder, retrofitted):
    assert not torch.allclose(logits_of(*retrofitted), logits_of(*retrofit(stock_folder)), atol=1e-3)


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_changes_nothing(retrofitted, side):
    model, tokenizer = retrofitted
    if side == "left" and model.config.model_type == "numeracy-bart":
        # BART's positions are absolute, so left padding moves them in the stock model too.
        torch.nn.init.zeros_(model.get_encoder().embed_positions.weight)
    batch = encode(tokenizer, TEXTS, padding=True, padding_side=side, return_tensors="pt")
    together = model(**batch, labels=tokenizer(text_target=["288"] * 2, return_tensors="pt").input_ids).logits
    for text, logits in zip(TEXTS, together, strict=True):
        torch.testing.assert_close(logits, logits_of(model, tokenizer, text)[0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("kind", ["bart", "t5", "flan", "bert"])
def test_cached_generation_matches_uncached(stock_folders, kind, beams):
    model, tokenizer = retrofit(stock_folders[kind])
    randomize_places(model)
    inputs = encode(tokenizer, ["10450.25", "7"], padding=True, return_tensors="pt")
    options = {"num_beams": beams, "max_new_tokens": 6, "output_logits": True, "return_dict_in_generate": True}
    cached, uncached = (model.generate(**inputs, use_cache=use, **options) for use in (True, False))
    assert torch.equal(cached.sequences, uncached.sequences)
    torch.testing.assert_close(cached.logits, uncached.logits, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["bart", "t5", "flan", "bert"])
def test_generation_sees_the_places(stock_folders, kind):
    model, tokenizer = retrofit(stock_folders[kind])
    randomize_places(model)
    inputs = encode(tokenizer, "What is 305 minus 17?", return_tensors="pt")
    first = model.generate(**inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True).logits[0]
    torch.testing.assert_close(first, logits_of(model, tokenizer)[:, 0], atol=1e-4, rtol=1e-4)


def test_a_summarisers_settings_do_not_forbid_a_million(stock_folders, tmp_path):
    model, tokenizer = retrofit(stock_folders["bart"])
    train_steps(model, tokenizer, tmp_path, [("a million", "1000000")], max_steps=200, save_strategy="no")
    output = model.eval().generate(**tokenizer("a million", return_tensors="pt"))
    assert tokenizer.decode(output[0], skip_special_tokens=True) == "1000000"


def test_one_stock_trainer_step_trains_the_places(stock_folder, tmp_path):
    model, tokenizer = retrofit(stock_folder)
    train_steps(model, tokenizer, tmp_path, save_strategy="no")
    changed = model.get_encoder().digit_places.weight.any(dim=1).nonzero().flatten().tolist()
    assert changed == [0, 6, 7, 8]  # Non-digits, tenths, units and tens.


def test_accumulation_does_not_scale_the_loss(stock_folder, tmp_path):
    def loss(batch_size, steps):
        model, tokenizer = retrofit(stock_folder)
        model.train = lambda mode=True: model  # No dropout.
        rows = [(f"{n} plus 1", str(n + 1)) for n in range(10, 14)]
        options = {"per_device_train_batch_size": batch_size, "gradient_accumulation_steps": steps}
        return train_steps(model, tokenizer, tmp_path, rows, save_strategy="no", **options).training_loss

    assert loss(1, 4) == pytest.approx(loss(4, 1), rel=1e-4)


def test_tying_and_resizing_keep_the_output_head(retrofitted, tmp_path):
    model, tokenizer = retrofitted
    expected = logits_of(model, tokenizer)
    model.save_pretrained(tmp_path)
    model = type(model).from_pretrained(tmp_path)
    model.tie_weights()
    model.resize_token_embeddings(model.config.vocab_size + 3)
    torch.testing.assert_close(logits_of(model, tokenizer)[..., : expected.shape[-1]], expected)


def test_embeddings_grow_when_there_are_no_spare_rows(stock_folders, tmp_path):
    folder = shutil.copytree(stock_folders["t5"], tmp_path / "tight")
    stock = AutoModelForSeq2SeqLM.from_pretrained(folder)
    stock.resize_token_embeddings(stock.config.vocab_size - 40)
    stock.save_pretrained(folder)
    model, tokenizer = retrofit(folder)
    assert logits_of(model, tokenizer, "−7 < 10^4", "−7").shape[-1] == len(tokenizer) > stock.config.vocab_size


def test_lora_trains_saves_reloads_and_merges(stock_folder, tmp_path):
    base, tokenizer = retrofit(stock_folder)
    model = with_adapter(base, tokenizer)
    train_steps(model, tokenizer, tmp_path, max_steps=3, save_strategy="no")
    expected = logits_of(model, tokenizer)
    model.save_pretrained(tmp_path / "adapter")
    # The stock checkpoint as its base would make the auto classes drop the table with only a warning.
    assert not json.loads((tmp_path / "adapter/adapter_config.json").read_text())["base_model_name_or_path"]

    reloaded = PeftModel.from_pretrained(retrofit(stock_folder)[0], tmp_path / "adapter")
    torch.testing.assert_close(logits_of(reloaded, tokenizer), expected)
    reloaded.merge_and_unload().save_pretrained(tmp_path / "merged")
    merged = type(base).from_pretrained(tmp_path / "merged")
    assert merged.get_encoder().digit_places.weight.any()
    torch.testing.assert_close(logits_of(merged, tokenizer), expected, atol=1e-4, rtol=1e-4)


def test_saved_folders_load_where_numeracy_cannot_be_imported(stock_folders, tmp_path):
    expected = {}
    for kind in ("bart", "t5", "flan", "bert", "roberta"):  # The causal ones are in training/test_causal.py.
        model, tokenizer = retrofit(stock_folders[kind])
        randomize_places(model).save_pretrained(tmp_path / kind)
        tokenizer.save_pretrained(tmp_path / kind)
        expected[kind] = logits_of(model, tokenizer)
        train_steps(model, tokenizer, tmp_path / f"{kind}-full")
        expected[f"{kind}-full/checkpoint-1"] = logits_of(model, tokenizer)
        adapted = with_adapter(*retrofit(tmp_path / kind))
        train_steps(adapted, tokenizer, tmp_path / f"{kind}-lora")
        expected[f"{kind}-lora/checkpoint-1"] = logits_of(adapted, tokenizer)
    torch.save(expected, tmp_path / "expected.pt")

    code = """
import torch
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

def check(folder, expected):
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    texts = ["how many"] * tokenizer.is_for_reader + ["What is 305 minus 17?"]
    inputs = tokenizer(*texts, text_target="288", return_tensors="pt")
    for auto in (AutoModel, AutoModelForSeq2SeqLM):
        model = auto.from_pretrained(folder, trust_remote_code=True)
        torch.testing.assert_close(model(**inputs).logits, expected, msg=folder)
        assert model.generate(inputs.input_ids, max_new_tokens=2).shape[1] > 1
    return model, tokenizer

for folder, expected in torch.load("expected.pt").items():
    parts = check(folder, expected)
    if "/" not in folder:
        for part in parts:
            part.save_pretrained(folder + "-again")
        check(folder + "-again", expected)
    print(folder)
"""
    assert run_without_numeracy(code, tmp_path).split() == list(expected)


def test_register_makes_remote_code_unnecessary(stock_folders, tmp_path):
    for part in retrofit(stock_folders["t5"]):
        part.save_pretrained(tmp_path)
    for file in tmp_path.glob("*.py"):
        file.write_text("raise SystemExit('the checkpoint ran its own code')")
    code = f"""
import numeracy
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer
numeracy.retrofit({str(tmp_path)!r})
numeracy.register()
numeracy.register()
for auto in (AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer):
    print(type(auto.from_pretrained({str(tmp_path)!r})).__name__)
"""
    result = run_python("-c", code)
    assert result.stdout.split() == ["NumeracyT5", "NumeracyT5", "NumeracyTokenizer"], result.stderr


def test_a_checkpoint_keeps_its_locale_and_table(stock_folders, tmp_path):
    model, tokenizer = retrofit(stock_folders["t5"], locale="de", integer_places=7, decimal_places=2)
    for part in (randomize_places(model), tokenizer):
        part.save_pretrained(tmp_path)
    again, _ = retrofit(tmp_path)
    assert (again.config.locale, len(again.encoder.digit_places.weight)) == ("de", 10)
    assert again.config.place_tokens["point"] == [tokenizer.convert_tokens_to_ids(",")]
    assert torch.equal(logits_of(again, tokenizer, "12,5"), logits_of(model, tokenizer, "12,5"))
    with pytest.raises(NumeracyError, match="already retrofitted with locale='de'"):
        retrofit(tmp_path, locale="en")

    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"numeracy_format_version": 99}))
    with pytest.raises(NumeracyError, match="Upgrade numeracy"):
        retrofit(tmp_path)


@pytest.mark.parametrize("number_format", NUMBER_FORMATS)
def test_every_format_trains_generates_and_reloads(stock_folder, number_format, tmp_path):
    model, tokenizer = retrofit(stock_folder, number_format=number_format)
    assert 0 < train_steps(model, tokenizer, tmp_path).training_loss < 1000
    reloaded, tokenizer = retrofit(tmp_path / "checkpoint-1", number_format=number_format)
    torch.testing.assert_close(logits_of(reloaded, tokenizer), logits_of(model, tokenizer))
    inputs = encode(tokenizer, [*TEXTS, "no numbers", "9" * 40], padding=True, return_tensors="pt")
    before, after = (each.generate(**inputs, max_new_tokens=3) for each in (model, reloaded))
    assert (len(after), after.tolist()) == (4, before.tolist())


def test_the_plain_baseline_has_stock_tokens_and_no_table(stock_folder):
    model, tokenizer = retrofit(stock_folder, number_format="subword", digit_places=False)
    assert len(tokenizer.tokenize("in 2019")) < 5
    assert not any("digit_places" in name for name in model.state_dict())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"architecture": "bart"}, "does not fit"),
        ({"number_format": "roman"}, "Unknown number format 'roman'"),
        ({"decoder": "regression"}, "Choose from: digits, calculation"),
        ({"locale": "xx"}, "Unknown locale"),
        ({"integer_places": 0}, "integer_places"),
    ],
)
def test_bad_options_are_named(stock_folders, options, message):
    with pytest.raises(NumeracyError, match=message):
        retrofit(stock_folders["t5"], **options)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("config.json", "no config.json"), ("*.safetensors", "no safetensors"), ("token*", "no tokenizer")],
)
def test_incomplete_folders_are_named(stock_folders, tmp_path, pattern, message):
    folder = shutil.copytree(stock_folders["t5"], tmp_path / "model", ignore=shutil.ignore_patterns(pattern))
    with pytest.raises(NumeracyError, match=message):
        retrofit(folder)


def test_an_unknown_model_type_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "vit"}')
    with pytest.raises(NumeracyError, match=r"model type 'vit' is no language model"):
        retrofit(tmp_path)
