import json

import pytest
import torch
from safetensors.torch import load_file
from support import PAIRS, QUESTIONS, REPORT_QUESTIONS, run_without_numeracy, write_csv
from transformers import AutoTokenizer, DataCollatorForSeq2Seq, Seq2SeqTrainingArguments

from numeracy import NumeracyError, NumeracyTrainer, evaluate, retrofit, train
from numeracy.io.examples import Example
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer
from numeracy.training import run as train_module
from numeracy.training.contrastive import NumberViews
from numeracy.training.masking import with_inferable_numbers
from numeracy.training.recipe import first_stage, load_recipe
from numeracy.training.run_data import load_run_data
from numeracy.training.starting_model import calculates_questions, starting_model
from numeracy.training.tasks import task_for

QUICK = {"max_steps": 2, "eval_steps": 2, "max_target_tokens": 8, "precision": "float32"}
TEXTS = [("the box has 120 cups and 48.75 pens", "120"), ("mass 2019 and 13", "the mass is 2019 and more")]


@pytest.fixture
def pairs_csv(tmp_path):
    return write_csv(tmp_path / "pairs.csv", PAIRS)


def trainer_for(folder, out, texts=TEXTS, batch=2, accumulation=1, padding_side="right", **options):
    model, tokenizer = retrofit(folder)
    tokenizer.padding_side = padding_side
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
        elif isinstance(getattr(module, "dropout", None), float):
            module.dropout = 0.0
    settings = {"max_steps": 1, "optim": "sgd", "learning_rate": 1, "max_grad_norm": 0, "logging_steps": 1}
    settings |= {"per_device_train_batch_size": batch, "gradient_accumulation_steps": accumulation}
    return NumeracyTrainer(
        model=model,
        args=Seq2SeqTrainingArguments(out, use_cpu=True, save_strategy="no", disable_tqdm=True, **settings),
        train_dataset=[tokenizer(text, text_target=target) for text, target in texts],
        data_collator=DataCollatorForSeq2Seq(tokenizer),
        processing_class=tokenizer,
        **options,
    )


def step(trainer):
    trainer.train()
    return trainer.state.log_history[0], torch.cat([weight.detach().flatten() for weight in trainer.model.parameters()])


@pytest.mark.parametrize("kind", ["bart", "t5"])
def test_the_loss_is_the_papers_and_both_parts_are_logged(stock_folders, tmp_path, kind):
    model, tokenizer = retrofit(stock_folders[kind])
    stock = AutoTokenizer.from_pretrained(stock_folders[kind])

    def pooled(encode, as_embeddings):
        for text, _ in TEXTS:
            ids = (encoded := encode(text, return_offsets_mapping=True, return_tensors="pt")).input_ids
            inputs = {"inputs_embeds": model.get_input_embeddings()(ids)} if as_embeddings else {"input_ids": ids}
            states = model.get_encoder()(**inputs)[0][0]
            for number in (word for word in text.split() if word[0].isdigit()):
                start, (starts, ends) = text.index(number), encoded.offset_mapping[0].T
                inside = (ends > start) & (starts < start + len(number))
                inside &= torch.tensor([as_embeddings or tokenizer.decode(index).strip() != "" for index in ids[0]])
                # A space of its own belongs to the sub-word view, as it would if it had been merged.
                inside |= as_embeddings & inside.roll(-1) & torch.tensor([not stock.decode(i).strip() for i in ids[0]])
                yield torch.nn.functional.normalize(states[inside].mean(0), dim=0)

    anchors, positives = torch.stack([*pooled(tokenizer, False)]), torch.stack([*pooled(stock, True)])
    scores = 20 * torch.cat([anchors @ positives.T, (anchors @ anchors.T).fill_diagonal_(-torch.inf)], 1)
    expected = torch.nn.functional.cross_entropy(scores, torch.arange(4)).item()

    logs, _ = step(trainer_for(stock_folders[kind], tmp_path))
    assert logs["contrastive_loss"] == pytest.approx(expected, rel=1e-3)
    assert logs["loss"] == pytest.approx((logs["prediction_loss"] + logs["contrastive_loss"]) / 2, rel=1e-3)


def test_left_padding_changes_nothing_for_t5(stock_folders, tmp_path):
    left, right = (step(trainer_for(stock_folders["t5"], tmp_path, padding_side=side))[0] for side in ("left", "right"))
    assert left["contrastive_loss"] == pytest.approx(right["contrastive_loss"], rel=1e-3)


def test_gradients_are_right_under_accumulation(stock_folders, tmp_path):
    def weights(texts, batch, accumulation, weight):
        return step(
            trainer_for(stock_folders["bart"], tmp_path, texts, batch, accumulation, contrastive_weight=weight)
        )[1]

    # The labels differ in length, so a mean of means would fail this.
    torch.testing.assert_close(weights(TEXTS, 1, 2, 0), weights(TEXTS, 2, 1, 0), atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(weights(TEXTS[:1] * 4, 1, 4, 0.5), weights(TEXTS[:1], 1, 1, 0.5), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("text", ["the box", "12 cups and 12.0 pens and 12"])
def test_a_batch_without_two_distinct_numbers_has_no_contrastive_loss(stock_folders, tmp_path, text):
    logs, weights = step(trainer_for(stock_folders["t5"], tmp_path, [(text, "cups")] * 2))
    assert logs["contrastive_loss"] == 0
    assert weights.isfinite().all()


def views_of(tokenizer, texts, positives="subword"):
    rows = tokenizer(texts).input_ids
    twins, pairs = NumberViews(tokenizer).of(rows, positives)
    spans = [(rows[pair.row][slice(*pair.anchor)], twins[pair.view][slice(*pair.positive)]) for pair in pairs]
    return twins, [tuple(tokenizer.decode(ids).strip() for ids in pair) for pair in spans]


@pytest.mark.parametrize(
    ("positives", "expected"),
    [
        ("subword", ["1,200", "0.05", "3"]),
        ("verbalised", ["one thousand two hundred", "zero point zero five", "three"]),
        ("exponent_mantissa", ["1.2e3", "5e-2", "3e0"]),
    ],
)
@pytest.mark.parametrize("kind", ["bart", "t5"])
def test_each_distinct_number_makes_one_pair(stock_folders, kind, positives, expected):
    texts = ["1,200 and -0.05", "no number", "1200.0 or 3 million or 3000000 or 0.050"]
    twins, pairs = views_of(retrofit(stock_folders[kind])[1], texts, positives)
    assert pairs == list(zip(["1,200", "0.05", "3"], expected, strict=True))
    assert len(twins) == 2


@pytest.mark.pretrained
@pytest.mark.parametrize("name", ["google-t5/t5-small", "FacebookAI/roberta-base"])
def test_the_twin_is_the_stock_tokenisation_of_the_masked_text(name):
    stock = AutoTokenizer.from_pretrained(name)
    text = f"Ours has 108.89 and 1,250 in 2019 </s> It gains {stock.mask_token or '<extra_id_0>'} points on 0.72"
    twins, pairs = views_of(NumeracyTokenizer.from_stock(stock), [text])
    assert twins == [stock(text).input_ids]
    assert [anchor for anchor, _ in pairs] == ["108.89", "1,250", "2019", "0.72"]


@pytest.mark.parametrize(
    "settings",
    [
        {"number_format": "subword", "contrastive_weight": 0, "masking": "random"},
        {"contrastive_positives": "combined", "max_steps": 3, "digit_places": True, "lora": True},
        {"pretraining": {"recipe": "math-word-problems", "data_rows": 10, "max_steps": 1}, "precision": "bfloat16"},
    ],
)
@pytest.mark.parametrize("kind", ["bart", pytest.param("flan", marks=pytest.mark.slow)])
def test_the_ablations_are_recipe_switches(stock_folders, pairs_csv, tmp_path, kind, settings):
    record = train(
        "arithmetic-pretraining", out=tmp_path / "out", model=stock_folders[kind], data=pairs_csv, **QUICK | settings
    )
    assert ("train_contrastive_loss" in record["training"]["history"][0]) == ("contrastive_weight" not in settings)
    assert (record["pretraining"] is not None) == ("pretraining" in settings)
    assert set(record["metrics"]["validation"]["by_type"]) == {"OCC", "SUB"}
    assert record["metrics"]["validation"]["masked_exact_match"] is not None


def test_default_masking_changes_only_the_training_rows(pairs_csv):
    ours, default = (
        load_run_data(load_recipe("arithmetic-pretraining", "cpu", {"data": pairs_csv, "masking": masking}), "en")
        for masking in ("inferable", "random")
    )
    assert ours.validation == default.validation
    assert [row.answer for row in ours.train] == [row.answer for row in default.train]
    assert any("mass" not in row.context.partition("</s>")[2] for row in default.train)
    assert not {row.answer for row in ours.train} & {row.answer for row in ours.validation}


def test_rows_mined_from_one_source_stay_on_one_side_and_are_not_mined_twice(cli, tmp_path):
    write_csv(tmp_path / "a.csv", [row | {"target": row["target"] + " The fee of pens is 9."} for row in PAIRS])
    cli("data", "inferable-numbers", "--path", "a.csv", "--out", "mined")
    data = load_run_data(load_recipe("arithmetic-pretraining", "cpu", {"data": "mined"}), "en")
    assert (len(data.train), len(data.validation)) == (22 * 3, 2 * 3)
    assert len({row.id.split("-")[0] for row in data.validation}) == 2
    raw = Example("raw", None, PAIRS[0]["source"], PAIRS[0]["target"])
    assert with_inferable_numbers([*data.validation, raw], "train", "en")[:-2] == data.validation


def test_validation_rows_without_an_inferable_number_are_replaced(tmp_path):
    write_csv(tmp_path / "train.csv", PAIRS)
    write_csv(tmp_path / "dev.csv", [{"source": "It rained.", "target": "It was wet."}])
    data = load_run_data(load_recipe("arithmetic-pretraining", "cpu", {"data": tmp_path}), "en")
    assert (len(data.train), len(data.validation)) == (44, 4)


def test_the_calculation_decoder_is_asked_the_masked_sentence_and_writes_its_expression(
    stock_folders, pairs_csv, tmp_path
):
    recipe = load_recipe("calculation-pretraining", "cpu", {"data": pairs_csv, "model": stock_folders["t5"]})
    rows = load_run_data(recipe, "en").train
    task = task_for(*starting_model(recipe, rows), recipe)
    task.prepare(rows)
    features, counts = task.features(rows, "train")
    assert counts["calculated_rows"] == len(rows)
    for row, feature in zip(rows, features, strict=True):
        assert task.tokenizer.decode(feature["labels"], skip_special_tokens=True).strip() == f"= {row.expression}"
        assert "<mask>" in row.question
        assert task.tokenizer.convert_tokens_to_ids("<mask>") in feature["input_ids"]
    assert {row.type for row in rows} == {"OCC", "SUB"}


def test_questions_are_pretrained_on_by_their_contexts_alone(tmp_path):
    contexts = [f"We sell cups. Sales rose ${n}.5 to ${n + 112}.7 from $112.2." for n in range(20, 40)]
    data = write_csv(tmp_path / "a.csv", [{"question": "Why 7?", "context": each, "answer": "1"} for each in contexts])
    rows = load_run_data(load_recipe("calculation-pretraining", "cpu", {"data": data}), "en").train
    assert len(rows) == 18 * 3
    assert all(row.question.startswith("Sales rose") and row.type == "calculated" for row in rows)


def test_a_masked_row_needs_an_expression_to_be_calculated(pairs_csv, tmp_path):
    rows = [{"source": f"It has {n} cups. </s> It has <mask>.", "target": f"It has {n}."} for n in range(20, 30)]
    for settings, cause in (
        ({"data": write_csv(tmp_path / "old.csv", rows)}, "Mine its data again"),
        ({"data": pairs_csv, "masking": "random"}, "Random masks have no expression"),
    ):
        with pytest.raises(NumeracyError, match=cause):
            load_run_data(load_recipe("calculation-pretraining", "cpu", settings), "en")


@pytest.mark.parametrize(
    ("stage", "name"), [({}, "calculation-pretraining"), ({"decoder": "digits"}, "arithmetic-pretraining")]
)
def test_either_pretraining_can_come_before_the_calculation_decoder(stock_folders, pairs_csv, tmp_path, stage, name):
    settings = {"model": stock_folders["t5"], "data": write_csv(tmp_path / "q.csv", QUESTIONS), **QUICK}
    settings |= {"decoder": "calculation", "pretraining": stage | QUICK | {"data": str(pairs_csv)}}
    record = train("finetune", out=tmp_path / "out", **settings)
    assert record["pretraining"]["recipe_name"] == name
    assert record["pretraining"]["recipe"]["decoder"] == stage.get("decoder", "calculation")
    assert record["training"]["calculated_rows"] > 0
    assert evaluate(tmp_path / "out", settings["data"], split="validation") == record["metrics"]


def test_questions_about_numbers_get_calculation_pretraining_by_default(stock_folders, tmp_path):
    settings = {"model": stock_folders["t5"], "data": write_csv(tmp_path / "q.csv", REPORT_QUESTIONS), **QUICK}
    settings |= {"pretraining.max_steps": 2, "learning_rate": 1e-3}
    record = train("pretrain-finetune", out=tmp_path / "out", **settings)
    assert (record["recipe_name"], record["pretraining"]["recipe_name"]) == (
        "pretrain-finetune",
        "calculation-pretraining",
    )
    chosen = [record["recipe"][name] for name in ("decoder", "optimizer", "learning_rate")]
    assert chosen == ["calculation", "muon", 1e-3]
    assert train("pretrain-finetune", out=tmp_path / "out", **settings) == record


@pytest.mark.parametrize(
    ("question", "answer", "settings", "start", "wanted"),
    [
        ("How many?", "7", {}, {"model_type": "t5"}, True),
        ("How many?", "7", {"decoder": "calculation"}, {"model_type": "bart"}, True),
        ("How many?", "7", {}, {"model_type": "numeracy-t5", "number_decoder": "calculation"}, True),
        ("How many?", "7", {}, {"model_type": "numeracy-t5", "number_decoder": "digits"}, False),
        ("How many?", "7", {}, {"model_type": "bert"}, False),
        ("How many?", "7", {"decoder": "digits"}, {"model_type": "t5"}, False),
        ("How many?", "7", {"significant_digits": 1}, {"model_type": "t5"}, False),
        ("Is it so?", "yes", {}, {"model_type": "t5"}, False),
        (None, "7", {}, {"model_type": "t5"}, False),
    ],
)
def test_only_a_model_that_will_calculate_gets_the_settings_for_questions(question, answer, settings, start, wanted):
    recipe = load_recipe("pretrain-finetune", "cpu", {"data": "a.csv"} | settings)
    assert calculates_questions(recipe, start, [Example("1", question, "It has 7.", answer)], "en") is wanted


def test_contexts_with_nothing_to_mine_name_the_ways_on(stock_folders, tmp_path):
    rows = [{"question": "And twice that?", "context": f"It has {n} cups.", "answer": str(2 * n)} for n in range(9, 29)]
    settings = {"model": stock_folders["t5"], "data": write_csv(tmp_path / "q.csv", rows), **QUICK}
    with pytest.raises(NumeracyError, match=r"pretraining\.data.*pretraining=null"):
        train("pretrain-finetune", out=tmp_path / "out", **settings)
    record = train("pretrain-finetune", out=tmp_path / "out", pretraining=None, **settings)
    assert (record["pretraining"], record["recipe"]["decoder"]) == (None, "calculation")


def test_one_recipe_mines_pretrains_and_fine_tunes(stock_folders, pairs_csv, tmp_path, monkeypatch):
    settings = {"model": stock_folders["t5"], "data": pairs_csv, "pretraining.max_steps": 2, **QUICK}
    settings |= {"pretraining.max_target_tokens": 8}
    record = train("pretrain-finetune", out=tmp_path / "whole", **settings)
    assert record["pretraining"]["data"]["splits"]["train"]["rows"] == 2 * record["data"]["splits"]["train"]["rows"]
    assert str(tmp_path.parent) not in json.dumps(record)
    found = evaluate(tmp_path / "whole", pairs_csv, split="validation", metrics=["parent", "faithfulness"])
    assert found == record["metrics"]
    code = "from transformers import AutoTokenizer as A; print(A.from_pretrained('whole', trust_remote_code=True)"
    assert run_without_numeracy(code + ".tokenize('<R> <C> <mask>'))", tmp_path).strip() == "['<R>', '<C>', '<mask>']"

    # Stopped between its stages, it does not pretrain again.
    def only_the_first_stage(recipe, rows):
        if not recipe.masking:
            raise KeyboardInterrupt
        return starting_model(recipe, rows)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(train_module, "starting_model", only_the_first_stage)
        train("pretrain-finetune", out=tmp_path / "resumed", **settings)
    first = json.loads((tmp_path / "resumed/checkpoints/pretraining/results.json").read_text())
    assert train("pretrain-finetune", out=tmp_path / "resumed", **settings)["pretraining"] == first
    whole, resumed = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "resumed"))
    torch.testing.assert_close(whole, resumed, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"number_format": "subword"}, "needs number_format=character"),
        ({"pretraining.epoch": 1}, "Unknown recipe setting 'epoch'"),
        ({"pretraining.seed": 1}, "set seed outside pretraining"),
        ({"select_by": "bleu"}, "no bleu"),
        ({"metrics": "rouge"}, "Unknown metric"),
    ],
)
def test_bad_settings_are_refused_before_any_work(stock_folders, pairs_csv, tmp_path, settings, cause):
    with pytest.raises(NumeracyError, match=cause):
        train("pretrain-finetune", out=tmp_path / "out", model=stock_folders["t5"], data=pairs_csv, **settings)
    assert not (tmp_path / "out").exists()


def test_a_stage_may_have_a_stage_of_its_own(pairs_csv):
    settings = {"data": pairs_csv, "seed": 3, "pretraining.pretraining.recipe": "math-word-problems"}
    _, middle = first_stage(load_recipe("pretrain-finetune", "cpu", settings), "cpu")
    _, first = first_stage(middle, "cpu")
    assert (middle.data, first.data, first.seed) == (str(pairs_csv), "genbert-textual", 3)
