import re

import pandas
import pytest
import torch
import transformers
from support import tiny_tokenizer
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

from numeracy import ExactArithmetic, NumeracyError, ask, audit, evaluate
from numeracy.modeling.answerers import answerer_for
from numeracy.modeling.prompts import Query


def in_groups_of_three():
    pieces = [
        "<end>",
        *map(chr, range(32, 127)),
        *"×÷−\n",
        *(f"{n:0{width}}" for width in (2, 3) for n in range(10**width)),
    ]
    backend = Tokenizer(models.WordLevel({piece: index for index, piece in enumerate(pieces)}, "<end>"))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Split(Regex(r"\d{1,3}|[\s\S]"), "isolated"), decoders.Fuse()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<end>")


@pytest.fixture(scope="module", params=["gpt2", "llama", "threes"])
def tokenizer(request):
    return in_groups_of_three() if request.param == "threes" else tiny_tokenizer(request.param)


def written(tokenizer, prompt, wish, **options):
    """By a model that wants to write `wish`. When it is stopped from that, it would write digits for ever."""
    processor, ids = ExactArithmetic(tokenizer, **options), tokenizer.encode(prompt, add_special_tokens=False)
    start = len(tokenizer.decode(ids))
    for _ in range(60):
        text = tokenizer.decode(ids)[start:]
        scores = torch.zeros(1, len(tokenizer))
        scores[0, tokenizer.eos_token_id] = 5
        wanted = tokenizer.encode(prompt + wish, add_special_tokens=False)
        if wanted[: len(ids)] == ids or text.rstrip("\ufffd") != text:
            scores[0, wanted[len(ids)] if len(ids) < len(wanted) else tokenizer.eos_token_id] = 20
        else:
            scores[0, tokenizer.convert_tokens_to_ids("7")] = 20
        if (token := int(processor(torch.tensor([ids]), scores).argmax())) == tokenizer.eos_token_id:
            return text
        ids.append(token)
    return tokenizer.decode(ids)[start:]


@pytest.mark.parametrize(
    ("prompt", "wish", "expected"),
    [
        ("12 × 13 =", " 146", "156"),
        ("12 × 13 =", " 1560", "156"),
        ("12 × 13 =", " 156.5", "156."),
        ("12 × 13 =", " a lot", "156"),
        ("1234 * 5678 =", " 7006752", "7006652"),
        ("2.9 cm - 3.2 cm =", " 0.3", "-0.3"),
        ("67% of 23.05 =", " 15.3", "15.4435"),
        ("$1,284.60 ÷ 1 =", " $1,384.60", "$1,284.6"),
        ("48/2 = <<48/2=", "26", "24"),
        ("12 × 13 =", " **146**", "**156"),
        ("12 \\times 13 =", " \\boxed{146}", "\\boxed{156"),
        ("2 / 3 =", " 0.66", "0.6667"),
        ("1 / 3000 =", " 0", "0.0003333"),
        ("20% + 5% =", " 30%", "25%"),
        ("$1.2 million * 3 =", " $3.5 million", "$3.6 million"),
        ("5 = 2 × (3 + 4) = 2 × (3 + 4) =", " 2 × (3 + 4)", "14"),
    ],
)
def test_a_wrong_result_becomes_the_true_one(tokenizer, prompt, wish, expected):
    assert written(tokenizer, prompt, wish).strip() == expected


def test_a_wrong_result_that_begins_like_a_further_step_becomes_that_step(tokenizer):
    assert written(tokenizer, "2 × (3 + 4) =", " 24").startswith((" 2 * 7", " 14"))


@pytest.mark.parametrize(
    ("prompt", "wish"),
    [
        ("12 × 13 =", " 156. Then 7 more came."),
        ("$2.50 × 3 =", " $7.50, or 8 when rounded"),
        ("600 × 2 =", " 1,200 pens"),
        ("$3 - $5 =", " -$2"),
        ("2 × (3 + 4) =", " 2 × 7 = 14"),
        ("305 - 17 + 4 =", " 288 + 4 = 292"),
        ("20% of 50 =", " 0.2 * 50 = 10"),
        ("(3 + 4) * $2 =", " 7 * $2 = $14"),
        ("12 × 15 =", " (10 + 2) × 15 = 180"),
        ("1/2 + 1/3 =", " 3/6 + 2/6 = 5/6"),
        ("\\frac{1}{2} + \\frac{1}{3} =", " \\frac{5}{6}"),
        ("15/60 =", " 25%"),
        ("8 girls / 25 people =", " 32%"),
        ("$2.50 - $2.24 =", " 26 cents"),
        ("5 - (-3) =", " 5 + 3 = 8"),
        ("12 / (1/3) =", " 12 * 3 = 36"),
        ("1000(1 + 0.05)^2 =", " 1000(1.1025)"),
        ("$40k + $15k =", " $55,000"),
        ("$40k + $15k =", " $55k"),
        ("9 / 2 =", " 4 1/2"),
        ("$19.99 * 0.0825 =", " $1.65 in tax"),
        ("120 + 45 +\n30 + 15 =", " 210"),
        ("17 ÷ 5 =", " 3 remainder 2"),
        ("2 + 3 =", " ?"),
        ("if 2 + 3 =", "= 6:"),
        ("2x + 3 =", " 11"),
        ("5 / 0 =", " 9"),
        ("2 m + 30 cm =", " 2.3 m"),
        ("```\n7 / 2 =", " 3"),
        ("1 + " * 300 + "1 =", " 9"),
    ],
)
def test_what_is_true_or_is_no_arithmetic_is_written_as_the_model_wishes(tokenizer, prompt, wish):
    assert written(tokenizer, prompt, wish) == wish


def test_a_step_that_is_known_in_full_is_forced_in_full(tokenizer):
    assert written(tokenizer, "3.79 + 4.5 + 3.95 + 4.67 =", " 12.24 + 1.09").startswith(" 12.24 + 4.67")


def test_arithmetic_after_a_closed_block_of_code_is_forced(tokenizer):
    assert written(tokenizer, "```\nx\n```\n7 / 2 =", " 4").strip() == "3.5"


def test_decimals_and_locale(tokenizer):
    assert written(tokenizer, "2 / 3 =", " 9", decimals=2).strip() == "0.67"
    assert written(tokenizer, "1.200,5 + 3 =", " 9", locale="de").strip() == "1.203,5"


def test_bad_arguments_are_named():
    with pytest.raises(NumeracyError, match="tokenizer, and not a str"):
        ExactArithmetic("gpt2")
    with pytest.raises(NumeracyError, match="decimals is -1"):
        ExactArithmetic(tiny_tokenizer("gpt2"), decimals=-1)


PROMPTS = {"the box has 1234 * 5678 =": "7006652", "1000 + 1000 =": "2000", "in 2.5 - 10 =": "-7.5"}


def begins_with(result, text):
    return re.match(rf"[\s*$]*{re.escape(result)}(?![.,]?[1-9])", text.replace(",", "", 2) if len(result) > 3 else text)


def causal(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    return transformers.AutoModelForCausalLM.from_pretrained(folder), tokenizer


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_sample": True, "top_k": 5, "temperature": 1.5, "num_return_sequences": 2},
        {"num_beams": 3, "num_return_sequences": 2},
        {"no_repeat_ngram_size": 1, "repetition_penalty": 2.0},
    ],
)
def test_a_padded_batch_gets_its_results_however_it_is_decoded(stock_folders, kind, options):
    model, tokenizer = causal(stock_folders[kind])
    torch.manual_seed(0)
    batch = tokenizer(list(PROMPTS), padding=True, return_tensors="pt")
    outputs = model.generate(**batch, max_new_tokens=12, logits_processor=[ExactArithmetic(tokenizer)], **options)
    texts = tokenizer.batch_decode(outputs[:, batch["input_ids"].shape[1] :])
    results = [result for result in PROMPTS.values() for _ in range(options.get("num_return_sequences", 1))]
    assert all(map(begins_with, results, texts)), texts


def test_without_arithmetic_the_scores_are_the_stock_models(stock_folders):
    model, tokenizer = causal(stock_folders["gpt2"])
    batch = tokenizer(["x + 1 =", "the box has 12 cups"], padding=True, return_tensors="pt")
    options = {"max_new_tokens": 8, "output_scores": True, "return_dict_in_generate": True}
    ours = model.generate(**batch, logits_processor=[ExactArithmetic(tokenizer)], **options)
    assert torch.equal(torch.stack(ours.scores), torch.stack(model.generate(**batch, **options).scores))


def test_it_works_in_a_pipeline_with_a_streamer_and_with_drafted_tokens(stock_folders):
    model, tokenizer = causal(stock_folders["gpt2"])
    streamer = transformers.TextIteratorStreamer(tokenizer, skip_prompt=True)
    options = {"logits_processor": [ExactArithmetic(tokenizer)], "max_new_tokens": 8, "return_full_text": False}
    generator = transformers.pipeline("text-generation", model=model, tokenizer=tokenizer)
    [reply] = generator("12 * 13 = 146 and 12 * 13 =", streamer=streamer, prompt_lookup_num_tokens=3, **options)
    assert begins_with("156", reply["generated_text"])
    assert begins_with("156", "".join(streamer))


@pytest.mark.parametrize("kind", ["t5", "bart"])
def test_an_encoder_decoder_continues_its_own_text_or_its_prompt(stock_folders, kind):
    tokenizer = transformers.AutoTokenizer.from_pretrained(stock_folders[kind])
    tokenizer.add_tokens(["="] * (kind == "t5"))
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(stock_folders[kind])
    batch = tokenizer(["1000 + 1000 =", "in 2.5 - 10 ="], padding=True, return_tensors="pt")
    processor = ExactArithmetic(tokenizer, encoder_input_ids=batch["input_ids"])
    outputs = model.generate(**batch, max_new_tokens=9, min_length=0, num_beams=2, logits_processor=[processor])
    assert all(map(begins_with, ("2000", "-7.5"), tokenizer.batch_decode(outputs, skip_special_tokens=True)))

    begun = [model.config.decoder_start_token_id, *tokenizer.encode("305 - 17 =", add_special_tokens=False)]
    options = {"decoder_input_ids": torch.tensor([begun] * 2), "max_new_tokens": 6, "min_length": 0}
    outputs = model.generate(**batch, **options, logits_processor=[ExactArithmetic(tokenizer)])
    assert begins_with("288", tokenizer.decode(outputs[0, len(begun) :]))


def test_a_sign_that_the_tokenizer_lost_is_not_passed_over():
    tokenizer = tiny_tokenizer("t5")
    tokenizer.add_tokens(["="])
    assert written(tokenizer, "4 + 5 =", " 1").strip() == "9"
    assert written(tokenizer, "3 × 4 + 5 =", " 17").strip() == "17"


def test_the_switch_asks_for_the_working_and_forces_its_results(stock_folders, monkeypatch, cli):
    model, tokenizer = causal(stock_folders["llama"])
    generate, prompts = model.generate, []

    def begins_a_product(input_ids, attention_mask, **options):
        """As a model that has followed the worked examples would."""
        prompts.append(tokenizer.decode(input_ids[0]))
        begun = torch.tensor([tokenizer.encode("37 * 84.6 =", add_special_tokens=False)])
        ids = torch.cat([input_ids, begun], 1)
        outputs = generate(input_ids=ids, attention_mask=torch.ones_like(ids), **options | {"max_new_tokens": 8})
        digits = re.match(r"[\d., ]*", tokenizer.decode(outputs.sequences[0, ids.shape[1] :]))[0]
        ending = [*tokenizer.encode(digits, add_special_tokens=False), tokenizer.eos_token_id]
        outputs.sequences = torch.cat([ids, torch.tensor([ending])], 1)
        return outputs

    monkeypatch.setattr(model, "generate", begins_a_product)
    pair, row = (model, tokenizer), {"question": "What do 37 cost at 84.60 each?", "context": "", "answer": "3130.2"}
    assert ask(row["question"], model=pair, exact_arithmetic=True).text == "3130.2"
    assert "14 * 22 = 308" in prompts[0]
    assert "Give only the answer" not in prompts[0]
    assert ask(row["question"], model=pair).text != "3130.2"
    rows = pandas.DataFrame([row | {"context": "Chairs."}])
    assert evaluate(pair, rows, exact_arithmetic=True)["all"]["exact_match"] == 1
    report = audit(pair, limit=4, batch_size=1, exact_arithmetic=True, out="audit")
    with pytest.raises(NumeracyError, match="differs in its exact_arithmetic"):
        audit(pair, limit=4, batch_size=1, out="audit")
    assert all("3130.2" in each["reply"] for each in report.replies)
    assert report.settings["exact_arithmetic"]

    code, _, error = cli("ask", "What is 2 + 3?", "--exact-arithmetic")
    assert code == 1
    assert "for a model that writes text" in error


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_the_worked_examples_are_read_once_for_a_batch_and_change_no_reply(stock_folders, kind):
    model, tokenizer = causal(stock_folders[kind])
    answerer = answerer_for(model, tokenizer, exact_arithmetic=True, max_target_tokens=20)
    prompts = answerer.encode([Query(f"how many {'more ' * count}", "12 cups") for count in (0, 1, 5)])
    alone = [answerer.answer([prompt])[0].reply for prompt in prompts]
    sizes = []
    model.get_input_embeddings().register_forward_hook(lambda module, args, output: sizes.append(args[0].numel()))
    assert [answer.reply for answer in answerer.answer(prompts)] == alone
    assert len(set(alone)) > 1
    assert sum(sizes) < 2 * len(prompts[0].ids)
