"""One contract for every family that has no class of its own."""

import copy
import shutil

import pytest
import torch
import transformers
from huggingface_hub import ModelCard
from peft import LoraConfig, PeftModel, get_peft_model
from support import QUESTIONS, run_python, run_without_numeracy, tiny_tokenizer, write_csv

from numeracy import NumeracyError, ask, retrofit, train
from numeracy.hub.staged_model import stage_model

CAUSAL = ["qwen2", "qwen3", "gemma2", "gemma3_text", "mistral", "mixtral", "phi3", "gpt_neox", "opt", "bloom", "mamba"]
ENCODER_DECODERS = ["mt5", "mbart", "pegasus", "m2m_100"]
ENCODERS = ["modernbert", "distilbert", "albert"]
FAMILIES = [*CAUSAL, *ENCODER_DECODERS, *ENCODERS]
SIZES = {
    32: "hidden_size d_model word_embed_proj_dim intermediate_size ffn_dim d_ff encoder_ffn_dim decoder_ffn_dim"
    " hidden_dim",
    16: "head_dim d_kv embedding_size",
    2: "num_hidden_layers num_decoder_layers decoder_layers num_attention_heads decoder_attention_heads"
    " num_local_experts",
    1: "num_key_value_heads",
}
TEXTS = ["the box has 70,305.5 cups and 17", "there are 1200"]


def save_family(family, folder, dtype=torch.float32):
    tokenizer = tiny_tokenizer("llama" if family in CAUSAL else "bart")
    usual = transformers.AutoConfig.for_model(family)
    settings = {name: size for size, names in SIZES.items() for name in names.split() if hasattr(usual, name)}
    settings |= {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": int(family not in CAUSAL)}
    settings |= {"decoder_start_token_id": 2, "scale_embedding": True} if family in ENCODER_DECODERS else {}
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer) + 4, initializer_range=0.2, **settings)
    torch.manual_seed(0)
    head_of(family).from_config(config, dtype=dtype).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def head_of(family):
    kind = "CausalLM" if family in CAUSAL else "MaskedLM" if family in ENCODERS else "Seq2SeqLM"
    return getattr(transformers, f"AutoModelFor{kind}")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("families")
    return {family: save_family(family, root / family) for family in FAMILIES}


def table_of(model):
    [table] = [weight for name, weight in model.named_parameters() if name.endswith("digit_places.weight")]
    return table


def as_if_trained(folder):
    model, tokenizer = retrofit(folder)
    table_of(model).data.normal_(std=0.5, generator=torch.Generator().manual_seed(0))
    return model, tokenizer


def batch_for(model, tokenizer, texts=TEXTS):
    batch = tokenizer(texts, padding=True, return_tensors="pt", return_token_type_ids=False)
    return {**batch, "decoder_input_ids": batch["input_ids"]} if model.config.is_encoder_decoder else dict(batch)


@torch.no_grad()
def logits(model, tokenizer):
    return model(**batch_for(model, tokenizer)).logits


@pytest.mark.parametrize("family", FAMILIES)
def test_fresh_logits_are_the_stock_ones_and_the_table_changes_them(folders, family):
    model, tokenizer = retrofit(folders[family])
    stock = head_of(family).from_pretrained(folders[family])
    assert isinstance(model, type(stock))
    assert torch.equal(logits(model, tokenizer), logits(stock, tokenizer))
    assert not torch.allclose(logits(*as_if_trained(folders[family])), logits(stock, tokenizer))


@pytest.mark.parametrize("family", [*CAUSAL, *ENCODER_DECODERS])
@pytest.mark.parametrize("beams", [1, 3])
def test_cached_and_uncached_decoding_agree(folders, family, beams):
    model, tokenizer = as_if_trained(folders[family])
    digits = tokenizer.convert_tokens_to_ids(list("0123456789."))
    batch = tokenizer(TEXTS, padding=True, padding_side="left", return_tensors="pt")
    options = {"max_new_tokens": 6, "num_beams": beams, "prefix_allowed_tokens_fn": lambda row, ids: digits}
    options |= {"output_logits": True, "return_dict_in_generate": True, "forced_eos_token_id": None}
    cached, uncached = (model.generate(**batch, **options, use_cache=each).logits for each in (True, False))
    torch.testing.assert_close(cached, uncached, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("family", CAUSAL)
def test_no_token_sees_a_later_digit_even_in_a_hand_written_loop(folders, family):
    model, tokenizer = as_if_trained(folders[family])
    ids = tokenizer("it is 70305.5", return_tensors="pt")["input_ids"]
    with torch.no_grad():
        whole, outputs = model(ids).logits, model(ids[:, :-4], use_cache=True)
        for at in range(-4, 0):
            torch.testing.assert_close(outputs.logits[:, -1], whole[:, at - 1], atol=1e-3, rtol=1e-3)
            outputs = model(ids[:, at, None], cache=outputs.cache, use_cache=True)


def test_saved_models_load_where_numeracy_cannot_be_imported(folders, tmp_path):
    wanted = {}
    for family, folder in folders.items():
        model, tokenizer = as_if_trained(folder)
        model.save_pretrained(tmp_path / family)
        tokenizer.save_pretrained(tmp_path / family)
        wanted[family] = logits(model, tokenizer)
        assert torch.equal(logits(*retrofit(tmp_path / family)), wanted[family]), family
    code = f"""
import torch, transformers
for family, head in { ({family: head_of(family).__name__ for family in FAMILIES}) }.items():
    tokenizer = transformers.AutoTokenizer.from_pretrained(family, trust_remote_code=True)
    batch = tokenizer({TEXTS}, padding=True, return_tensors="pt", return_token_type_ids=False)
    model = transformers.AutoModel.from_pretrained(family, trust_remote_code=True)
    model.save_pretrained(f"{{family}}-again")
    model = getattr(transformers, head).from_pretrained(f"{{family}}-again", trust_remote_code=True)
    batch |= {{"decoder_input_ids": batch["input_ids"]}} if model.config.is_encoder_decoder else {{}}
    torch.save(model(**batch).logits, f"{{family}}.pt")
classifier = transformers.AutoModelForSequenceClassification
head = classifier.from_pretrained("modernbert", num_labels=3, trust_remote_code=True)
assert head(**batch).logits.shape == (2, 3) and head.model.digit_places.weight.any()
answer = transformers.pipeline("numeric-qa", model="qwen2", trust_remote_code=True)
assert "answer" in answer(question="how many", context="12 cups")
try:
    transformers.AutoModelForCausalLM.from_pretrained("qwen2", trust_remote_code=False)
except ValueError:
    print("refused")
"""
    assert run_without_numeracy(code, tmp_path, cwd=tmp_path).strip() == "refused"
    for family in FAMILIES:
        torch.testing.assert_close(torch.load(tmp_path / f"{family}.pt"), wanted[family], msg=family)


@pytest.mark.parametrize("family", ["qwen2", "mt5"])
def test_a_copy_has_its_own_table_and_resizing_keeps_it(folders, family):
    model, tokenizer = as_if_trained(folders[family])
    wanted, twin = logits(model, tokenizer), copy.deepcopy(model)
    table_of(twin).data.zero_()
    assert not torch.allclose(logits(twin, tokenizer), wanted)
    model.resize_token_embeddings(len(tokenizer) + 16)
    torch.testing.assert_close(logits(model, tokenizer)[..., : wanted.shape[-1]], wanted)


@pytest.mark.parametrize("family", ["qwen2", "llama", "t5"])
def test_precision_attention_and_chat_template_survive(stock_folders, tmp_path, family):
    auto_class = transformers.AutoModelForSeq2SeqLM if family == "t5" else transformers.AutoModelForCausalLM
    source = stock_folders.get(family) or save_family(family, tmp_path / "source")
    stock = auto_class.from_pretrained(source, dtype=torch.bfloat16, attn_implementation="eager")
    stock.save_pretrained(tmp_path / "half")
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    by_name = retrofit(tmp_path / "half", tokenizer=tokenizer, attn_implementation="eager", device_map="cpu")
    for model, own_tokenizer in (by_name, retrofit(stock)):
        assert {weight.dtype for weight in model.parameters()} == {torch.bfloat16}
        assert model.config._attn_implementation == "eager"
        assert own_tokenizer.chat_template == tokenizer.chat_template
        assert logits(model, own_tokenizer).isfinite().all()
    assert retrofit(tmp_path / "half", tokenizer=source, dtype="float32")[0].dtype == torch.float32


@pytest.mark.parametrize("family", ["qwen2", "llama"])
def test_a_revision_gives_that_revisions_weights_and_tokenizer(folders, stock_folders, family, tmp_path):
    """The cache has no main branch, so whatever is read without the revision fails."""
    source, repository = (folders | stock_folders)[family], tmp_path / "models--me--own"
    shutil.copytree(source, repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/early").write_text("a" * 40)
    code = "import numeracy; print(numeracy.retrofit('me/own', revision='early')[0].lm_head.weight[5, 0].item())"
    result = run_python("-c", code, HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) == retrofit(source)[0].lm_head.weight[5, 0].item()


@pytest.mark.parametrize("family", ["qwen2", "llama"])
@pytest.mark.parametrize("away", ["model.embed_tokens", "model.layers"])
def test_a_model_in_several_places_works_and_is_saved_whole(folders, stock_folders, family, away, tmp_path):
    folder = (folders | stock_folders)[family]
    parts = ("model.embed_tokens", "model.layers", "model.norm", "model.rotary_emb", "lm_head")
    model, tokenizer = retrofit(folder, device_map={part: "disk" if part == away else "cpu" for part in parts})
    table_of(model).data.copy_(table_of((whole := as_if_trained(folder))[0]))
    torch.testing.assert_close(logits(model, tokenizer), logits(*whole))
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    torch.testing.assert_close(logits(*retrofit(tmp_path)), logits(*whole))


@pytest.mark.parametrize(("family", "text"), [("mistral3", "mistral"), ("gemma3", "gemma3_text")])
def test_a_model_that_also_reads_images_is_saved_and_loaded(family, text, tmp_path):
    tokenizer = plain = tiny_tokenizer("llama")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes["head_dim"] = 16
    own = sizes | {"model_type": text, "vocab_size": len(tokenizer) + 4, "num_key_value_heads": 1}
    config = transformers.AutoConfig.for_model(family, text_config=own, vision_config=sizes)
    torch.manual_seed(0)
    for part in (stock := transformers.AutoModelForImageTextToText.from_config(config), tokenizer):
        part.save_pretrained(tmp_path / "stock")
    model, tokenizer = as_if_trained(tmp_path / "stock")
    assert not torch.allclose(logits(model, tokenizer), logits(stock.eval(), tokenizer))
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "saved")
    torch.save(batch_for(model, tokenizer), tmp_path / "batch.pt")
    code = """
import torch, transformers
model = transformers.AutoModelForImageTextToText.from_pretrained("saved", trust_remote_code=True)
torch.save(model(**torch.load("batch.pt")).logits, "logits.pt")
"""
    run_without_numeracy(code, tmp_path)
    torch.testing.assert_close(torch.load(tmp_path / "logits.pt"), logits(model, tokenizer))
    replies = [ask("how many", "12 cups", model=each).reply for each in (tmp_path / "stock", (stock, plain))]
    assert replies[0] == replies[1]


def test_a_loaded_model_is_converted_in_place_and_keeps_its_head(stock_folders):
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(stock_folders["bert"], num_labels=3)
    model, tokenizer = retrofit(stock)
    assert model is stock
    model(**batch_for(model, tokenizer), labels=torch.tensor([0, 2])).loss.backward()
    assert table_of(model).grad.any()
    with pytest.raises(NumeracyError, match="already retrofitted"):
        retrofit(model)


def test_what_cannot_work_is_refused_with_the_reason(folders):
    tokenizer = tiny_tokenizer("llama")
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 32, "num_hidden_layers": 2}
    stock = transformers.RwkvForCausalLM(transformers.RwkvConfig(**sizes))
    with pytest.raises(NumeracyError, match="keeps its state in a form of its own"):
        retrofit(stock, tokenizer=tokenizer)
    assert type(stock) is transformers.RwkvForCausalLM
    inner = sizes | {"num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    with pytest.raises(NumeracyError, match="keeps its state in a form of its own"):  # Inside its layers.
        retrofit(
            transformers.RecurrentGemmaForCausalLM(transformers.RecurrentGemmaConfig(**inner)), tokenizer=tokenizer
        )
    with pytest.raises(NumeracyError, match="Pass its tokenizer"):
        retrofit(stock)
    with pytest.raises(NumeracyError, match="Pass them to from_pretrained"):
        retrofit(stock, dtype="float16")
    with pytest.raises(NumeracyError, match="cannot take 'scientific'"):
        retrofit(folders["qwen2"], number_format="scientific")
    with pytest.raises(NumeracyError, match="can only write digits"):
        retrofit(folders["mt5"], decoder="calculation")
    with pytest.raises(NumeracyError, match="writes no text"):
        ask("how many", "12", model=retrofit(folders["modernbert"]))


@pytest.mark.parametrize("family", ["qwen2", "llama"])
def test_peft_trains_the_table_or_stops_with_the_line_to_add(folders, stock_folders, family, tmp_path):
    folder = (folders | stock_folders)[family]

    def step(**options):
        model, tokenizer = retrofit(folder)
        model, batch = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", **options)), batch_for(model, tokenizer)
        model.train()(**batch, labels=batch["input_ids"]).loss.backward()
        torch.optim.SGD(model.parameters(), 1).step()
        return model.eval(), tokenizer

    with pytest.raises(NumeracyError, match=r'Add modules_to_save=\["digit_places"\]'):
        step()
    model, tokenizer = step(modules_to_save=["digit_places"])
    model.save_pretrained(tmp_path)
    merged = PeftModel.from_pretrained(retrofit(folder)[0], tmp_path).merge_and_unload()
    assert table_of(merged).any()
    torch.testing.assert_close(logits(merged, tokenizer), logits(model, tokenizer), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", ["qwen2", "llama"])
@pytest.mark.parametrize("is_saved", [False, True])
def test_stock_grpo_finds_its_reference_model(folders, stock_folders, family, is_saved, tmp_path, monkeypatch):
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    model, tokenizer = retrofit((folders | stock_folders)[family])
    if is_saved:
        for each in as_if_trained((folders | stock_folders)[family]):
            each.save_pretrained(tmp_path / "saved")
        model, tokenizer = retrofit(tmp_path / "saved")
    sizes = {"per_device_train_batch_size": 4, "num_generations": 2, "max_completion_length": 4, "max_steps": 1}
    arguments = GRPOConfig(str(tmp_path), beta=0.1, bf16=False, use_cpu=True, save_strategy="no", **sizes)
    monkeypatch.setattr(GRPOTrainer, "_send_telemetry", lambda self: None)
    trainer = GRPOTrainer(
        model,
        reward_funcs=lambda completions, **_: [float(index) for index in range(len(completions))],
        args=arguments,
        train_dataset=Dataset.from_dict({"prompt": TEXTS}),
        processing_class=tokenizer,
    )
    before = table_of(model).clone()
    torch.testing.assert_close(logits(trainer.ref_model, tokenizer), logits(model, tokenizer))
    trainer.train()
    assert not torch.equal(table_of(model), before)


@pytest.mark.parametrize(("family", "lora"), [("qwen2", True), ("mt5", False)])
def test_a_recipe_trains_it(folders, family, lora, tmp_path):
    data = write_csv(tmp_path / "rows.csv", QUESTIONS)
    settings = {"max_steps": 2, "max_target_tokens": 8, "lora": lora, "dropout": 0}
    train("finetune", out=tmp_path / "run", model=folders[family], data=data, **settings)
    assert table_of(retrofit(tmp_path / "run")[0]).any()


@pytest.mark.parametrize("family", ["qwen2", "modernbert"])
def test_its_card_has_a_snippet_that_runs(folders, family, tmp_path):
    for part in retrofit(folders[family]):
        part.save_pretrained(tmp_path / "saved")
    card = ModelCard.load(stage_model(tmp_path / "saved", "me/own", tmp_path / "me/own").folder / "README.md")
    assert card.data.pipeline_tag == {"qwen2": "text-generation", "modernbert": "feature-extraction"}[family]
    assert card.data.base_model is None  # Its base is a folder here.
    assert run_without_numeracy(card.text.split("```python")[1].split("```")[0], tmp_path, cwd=tmp_path)


@pytest.mark.pretrained
def test_a_saved_retrofit_keeps_its_base_and_that_models_licence(tmp_path):
    for part in retrofit("distilbert/distilgpt2"):
        part.save_pretrained(tmp_path / "saved")
    card = ModelCard.load(stage_model(tmp_path / "saved", "me/own", tmp_path / "own").folder / "README.md")
    assert (card.data.base_model, card.data.license) == ("distilbert/distilgpt2", "apache-2.0")


@pytest.mark.parametrize("family", ["qwen2", "t5"])
def test_a_saved_retrofit_of_a_folder_keeps_that_folders_licence(folders, stock_folders, family, tmp_path):
    shutil.copytree((folders | stock_folders)[family], tmp_path / "stock")
    (tmp_path / "stock/README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    for part in retrofit(tmp_path / "stock"):
        part.save_pretrained(tmp_path / "saved")
    card = ModelCard.load(stage_model(tmp_path / "saved", "me/own", tmp_path / "own").folder / "README.md")
    assert card.data.license == "cc-by-nc-4.0"
