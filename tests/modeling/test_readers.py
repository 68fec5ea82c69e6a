"""What is particular to GenBERT and NumNet. models/test_retrofit.py holds what all architectures share."""

from decimal import Decimal
from itertools import product

import pytest
import torch
from support import randomize_places
from transformers import AutoModel, AutoTokenizer

from numeracy import NumeracyError, evaluate, find_numbers, retrofit
from numeracy.modeling.modeling_heads import ValueHead
from numeracy.modeling.modeling_numnet import Nodes, NumberGraph, matching_signs
from numeracy.modeling.tokenization_formats import NUMBER_FORMATS
from numeracy.modeling.tokenization_numbers import TokenNumber, TokenNumbers, find_number_pieces
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer

HEADS = [("bert", d) for d in ("digits", "places", "regression", "log_value")]
HEADS += [("roberta", d) for d in ("regression", "log_value", "signs")]


def pair(tokenizer, question="how many cups", passage="the box has 12 cups and 12 pens", answer="12"):
    return tokenizer(question, passage, text_target=answer, return_tensors="pt")


def assert_starts_from_the_stock_encoder(name):
    model, tokenizer = retrofit(name)
    ids = pair(tokenizer).input_ids
    with torch.no_grad():
        torch.testing.assert_close(model.get_encoder()(ids)[0], AutoModel.from_pretrained(name)(ids)[0])


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_the_encoder_starts_as_the_stock_one(stock_folders, kind):
    assert_starts_from_the_stock_encoder(stock_folders[kind])


@pytest.mark.pretrained
@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("google-bert/bert-base-uncased", "FacebookAI/roberta-base")
        ),
    ],
)
def test_a_real_encoder_starts_as_the_stock_one(name):
    assert_starts_from_the_stock_encoder(name)


def test_genberts_decoder_has_no_layers_of_its_own_and_is_causal(stock_folders):
    model, tokenizer = retrofit(stock_folders["bert"])
    assert sum("attention.self.query.weight" in name for name, _ in model.named_parameters()) == 2
    first, second = (model(**pair(tokenizer, answer=answer)).logits for answer in ("123", "129"))
    assert torch.equal(first[:, :3], second[:, :3])
    assert not torch.allclose(first[:, 3], second[:, 3])
    assert model.generation_config.max_new_tokens == 20


def test_genberts_loss_is_the_marginal_over_writing_and_pointing(stock_folders):
    model, tokenizer = retrofit(stock_folders["bert"])
    inputs = pair(tokenizer)
    ones = (inputs.input_ids[0] == tokenizer.convert_tokens_to_ids("1")).nonzero().flatten().tolist()

    def probability(*starts):
        spans = torch.tensor([[(start, start + 1) for start in starts] + [(-1, -1)]])
        return (-model(**inputs, answer_spans=spans).loss.double()).exp().item()

    # The untrained type head gives each way one half, and the answer has three tokens with its end.
    written = 0.5 * (-3 * model(**inputs).loss.double()).exp().item()
    assert probability() == pytest.approx(written, rel=1e-3)
    each = [probability(start) - written for start in ones]
    assert min(each) > written
    assert probability(*ones) == pytest.approx(written + sum(each), rel=1e-3)


def test_genbert_returns_the_span_that_it_points_at(stock_folders):
    model, tokenizer = retrofit(stock_folders["bert"])
    model.answer_type.bias.data[1] = 10
    inputs = tokenizer("how many cups", "the box has cups", return_tensors="pt")
    answers = model.generate(**inputs, return_dict_in_generate=True)
    first, last = answers.spans[0].tolist()
    assert answers.sequences[0, 1:-1].tolist() == inputs.input_ids[0, first : last + 1].tolist() != []


@pytest.mark.parametrize(
    ("answer", "steps", "read"),
    [("19.5", "0591", "19.5"), ("-0.07", "700-", "-0.07"), ("0", "000", "0"), ("2.345", "532", "2.35")],
)
def test_the_places_decoder_writes_from_the_smallest_place_and_answers_in_reading_order(
    stock_folders, answer, steps, read
):
    model, tokenizer = retrofit(stock_folders["bert"], decoder="places")
    tokens = model._in_place_order(pair(tokenizer, answer=answer).labels, model._order)[0, 1:].tolist()
    assert "".join(token.removeprefix("##") for token in tokenizer.convert_ids_to_tokens(tokens[:-1])) == steps
    assert tokenizer.decode(model._in_reading_order(tokens, model._order), skip_special_tokens=True) == read
    assert model._in_reading_order(tokens[:-1], model._order) == []


def test_each_step_of_the_places_decoder_has_its_own_place_with_and_without_a_cache(stock_folders):
    model, tokenizer = retrofit(stock_folders["bert"], decoder="places")
    inputs = pair(tokenizer, passage="no digits", answer="123")
    before = model(**inputs).logits
    tens = model.config.decimal_places + 2
    model.bert.digit_places.weight.data[tens] = torch.linspace(-1, 1, model.config.hidden_size)
    # The steps write hundredths, tenths, units and tens.
    assert (model(**inputs).logits != before).any(-1)[0].tolist()[:4] == [False, False, False, True]
    options = {"min_new_tokens": 6, "max_new_tokens": 6, "output_logits": True, "return_dict_in_generate": True}
    cached, uncached = (model.generate(inputs.input_ids, use_cache=flag, **options).logits for flag in (True, False))
    torch.testing.assert_close(cached, uncached)
    with pytest.raises(NumeracyError, match="Turn digit_places on"):
        retrofit(stock_folders["bert"], decoder="places", digit_places=False)


def test_the_position_shift_acts_only_in_training(stock_folders):
    model, tokenizer = retrofit(stock_folders["bert"])
    model.config.position_shift = True
    expected = model(**pair(tokenizer)).loss
    assert model(**pair(tokenizer)).loss == expected
    model.training = True  # On the outer module only, so without dropout.
    torch.manual_seed(0)
    assert len({model(**pair(tokenizer)).loss.item() for _ in range(3)} - {expected.item()}) == 3


def test_the_masked_lm_loss_has_its_weight_and_bypasses_the_extra_layers(stock_folders):
    model, tokenizer = retrofit(stock_folders["bert"])
    text = tokenizer(["the box has 12 cups and more pens", ""], padding=True, return_tensors="pt").input_ids
    is_hidden = text == tokenizer.convert_tokens_to_ids("cups")
    masked = {
        "text_ids": text.masked_fill(is_hidden, tokenizer.mask_token_id),
        "text_labels": text.masked_fill(~is_hidden, -100),
    }

    def auxiliary_loss(weight):
        model.config.masked_lm_weight = weight
        return model(**pair(tokenizer), **masked).loss - model(**pair(tokenizer)).loss

    assert auxiliary_loss(0.5).item() == pytest.approx(auxiliary_loss(1.0).item() / 2, rel=1e-4)
    auxiliary_loss(0.5).backward()
    assert model.cls.predictions.transform.dense.weight.grad.abs().max() > 1e-3
    assert model.encoder_ffnn.dense.weight.grad.abs().max() < 1e-6


@pytest.mark.parametrize("decoder", ["regression", "log_value"])
@pytest.mark.parametrize("value", ["0", "-12.5", "48213.75"])
def test_value_heads_cover_zero_and_negative_answers(stock_folders, decoder, value):
    config = retrofit(stock_folders["bert"], decoder=decoder)[0].config
    config.answer_scale = 100.0
    head, answer = ValueHead(4, config), Decimal(value)
    raw = head.errors(torch.zeros(1), [answer]) * (-1 if answer < 0 else 1)
    assert head.errors(raw, [answer]) == 0
    assert float(head.values(raw)[0]) == pytest.approx(float(answer), rel=1e-5)


def test_a_value_that_is_not_finite_is_an_empty_answer_and_counts_as_unparseable(stock_folders, questions_csv):
    model, tokenizer = retrofit(stock_folders["bert"], decoder="regression")
    model.value_head.output.bias.data.fill_(float("nan"))
    assert evaluate((model, tokenizer), questions_csv)["all"]["unparseable"] == 1


@pytest.mark.parametrize(("kind", "decoder"), HEADS)
@pytest.mark.parametrize(("passage", "answer"), [("the box has cups", "3"), ("", "pens"), ("9" * 50, "9" * 50)])
def test_odd_rows_have_a_finite_loss_and_an_answer(stock_folders, kind, decoder, passage, answer):
    model, tokenizer = retrofit(stock_folders[kind], decoder=decoder)
    inputs = tokenizer(["how many"], [passage], text_target=[answer], return_tensors="pt")
    model(**inputs, answer_spans=torch.tensor([[(-1, -1)]])).loss.backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)
    assert model.generate(inputs.input_ids)[0, 0] == tokenizer.cls_token_id


@pytest.mark.parametrize("number_format", NUMBER_FORMATS)
def test_numnet_reads_the_same_values_in_every_format(stock_folders, number_format):
    model, tokenizer = retrofit(stock_folders["roberta"], number_format=number_format)
    ids = tokenizer("how many of 7", "12 cups, -4813.75 and 1,200 in 12-10 or 0.05").input_ids
    assert [number.value for number in model._numbers.read(ids)] == [
        Decimal(value) for value in ("7", "12", "-4813.75", "1200", "12", "10", "0.05")
    ]


@pytest.mark.pretrained
def test_numnet_reads_what_the_parser_reads():
    tokenizer = NumeracyTokenizer.from_stock(AutoTokenizer.from_pretrained("FacebookAI/roberta-base"))
    reader = TokenNumbers(find_number_pieces(tokenizer), "en")
    texts = [
        "-5",
        "Low:\n-5, x=-5, [-3]",
        ".5",
        "3.2 million and $3.2m",
        "two hundred or twenty-five",
        "F1 and GPT-2",
        "€7—8",
    ]
    for text in texts:
        assert [n.value for n in reader.read(tokenizer("q", text).input_ids)] == [n.value for n in find_numbers(text)]


def test_the_graph_matches_its_formula_edge_by_edge():
    torch.manual_seed(0)
    graph, values = NumberGraph(4, steps=2), ["5", "2", "5", "9.5"]
    in_passage = torch.tensor([[False, False, True, True]] * 2)
    numbers = [TokenNumber(position, Decimal(value)) for position, value in enumerate(values)]
    states = torch.randn(2, 4, 4)
    batched = graph(states, Nodes.of([numbers, numbers[:1]], in_passage))

    matrices, expected = graph.edges.weight.view(8, 4, 4), states[0]
    for _ in range(2):
        totals = graph.own(expected)
        for i, j in product(range(4), repeat=2):
            kind = 4 * (numbers[j].value > numbers[i].value) + 2 * (j > 1) + (i > 1)
            totals[i] += (i != j) * graph.relevance(expected[j]).sigmoid() * (matrices[kind] @ expected[j]) / 3
        expected = totals.relu()
    torch.testing.assert_close(batched[0], expected)
    torch.testing.assert_close(batched[1, 0], graph.own(graph.own(states[1, 0]).relu()).relu())


def test_all_signed_pairs_are_found():
    values = [Decimal(value) for value in ("100", "12.5", "75", "12.5")]
    assert sorted(matching_signs(values, Decimal("87.5"))) == [(0, 1, 1, 2), (0, 1, 3, 2), (1, 1, 2, 1), (2, 1, 3, 1)]


def places_model(stock_folders, **settings):
    model, tokenizer = retrofit(stock_folders["bert"], decoder="places")
    model.config.update(settings)
    return randomize_places(model), tokenizer


def looked_up(embedding, run):
    rows = []
    with embedding.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0][0].tolist())):
        run()
    return rows


def test_the_place_offset_raises_operands_and_answer_alike_and_only_in_training(stock_folders):
    model, tokenizer = places_model(stock_folders, place_offset=True)
    inputs = pair(tokenizer, passage="305.5 and 7", answer="312.5")
    encoder, decoder = looked_up(model.bert.digit_places, lambda: model(**inputs))
    assert ([row for row in encoder if row], decoder) == ([9, 8, 7, 6, 7], [5, 6, 7, 8, 9, 10])
    model.train()
    torch.manual_seed(0)
    offsets = set()
    for _ in range(60):
        raised_encoder, raised_decoder = looked_up(model.bert.digit_places, lambda: model(**inputs))
        offsets.add(offset := raised_decoder[0] - decoder[0])
        assert raised_encoder == [row and row + offset for row in encoder]
        assert raised_decoder == [row + offset for row in decoder]
    assert offsets == set(range(8))  # With the largest, a carry and the end take the last two of 18 rows.


def test_with_coupled_positions_a_number_has_one_position_and_the_decoder_none(stock_folders):
    model, tokenizer = places_model(stock_folders, coupled_positions=True)
    inputs = pair(tokenizer, "is", "305.5 7 and 12. more", "1")
    encoder, decoder = looked_up(model.bert.embeddings.position_embeddings, lambda: model(**inputs))
    assert encoder == [0, 1, 2, *[3] * 5, 4, 5, 6, 6, 7, 8, 9]
    assert set(decoder) == {0}
    options = {"min_new_tokens": 6, "max_new_tokens": 6, "output_logits": True, "return_dict_in_generate": True}
    cached, uncached = (model.generate(inputs.input_ids, use_cache=flag, **options).logits for flag in (True, False))
    torch.testing.assert_close(cached, uncached)


def test_a_regression_head_from_before_answer_powers_keeps_its_one_scale(stock_folders):
    head = retrofit(stock_folders["roberta"])[0].value_head
    head.config.answer_scale, features = 200.0, torch.ones(1, head.hidden[0].in_features)
    wanted = 200 * head.output(torch.nn.functional.gelu(head.hidden[0](features))).item()
    assert float(head.values(head(features))[0]) == pytest.approx(wanted)
    assert head.errors(torch.tensor([1.0]), [Decimal(300)]).item() == 0.5
