"""Finding numbers, tokenizing, generating and asking."""

import random
import re
import tempfile
import time
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

import torch
from timing import Line, command_cost, drop_examples, seconds, speed_ratio, time_ratio
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, GenerationMixin

import numeracy
from numeracy import find_numbers, retrofit
from numeracy.data.sources import open_data
from numeracy.data.splits import subsample
from numeracy.inference.ask import Asker
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer
from numeracy.models.loading import load_checkpoint

T5, BART, BERT = "google-t5/t5-small", "facebook/bart-base", "google-bert/bert-base-uncased"
TWENTY_STEPS = {"min_new_tokens": 20, "max_new_tokens": 20, "num_beams": 1, "do_sample": False}


def parser() -> Iterator[Line]:
    passages = sorted({example.context for example in drop_examples()})
    digits = re.compile(r"\d[\d,]*(?:\.\d+)?")

    def plain() -> list[list[Decimal]]:
        return [[Decimal(each.replace(",", "")) for each in digits.findall(passage)] for passage in passages]

    line = time_ratio(lambda: [find_numbers(passage) for passage in passages], plain, 11)
    yield line | {"case": "DROP's passages", "characters": sum(map(len, passages))}


def parser_scaling() -> Iterator[Line]:
    texts = {"prose": " ".join(sorted({example.context for example in drop_examples()})[:40]), "1,2,3,...": "1," * 5000}
    for case, text in texts.items():
        yield time_ratio(partial(find_numbers, text * 10), partial(find_numbers, text), 5) | {"case": case}


def tokenizer() -> Iterator[Line]:
    passages = sorted({example.context for example in drop_examples()})
    for name in (BART, T5, BERT):
        stock = AutoTokenizer.from_pretrained(name)
        ours, baseline = (
            partial(each, passages, verbose=False) for each in (NumeracyTokenizer.from_stock(stock), stock)
        )
        own_tokens, stock_tokens = (sum(map(len, each()["input_ids"])) for each in (ours, baseline))
        yield speed_ratio(ours, baseline, 21) | {
            "case": name,
            "texts": len(passages),
            "tokens": own_tokens / stock_tokens,
        }


def exact_arithmetic() -> Iterator[Line]:
    """The processor is timed within `generate`, since two whole runs would write different texts, and vary by more."""
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model, own_tokenizer = AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    numeracy.ExactArithmetic(own_tokenizer)  # Reads the vocabulary, once.
    rng, spent = random.Random(0), [0.0]

    class Timed(numeracy.ExactArithmetic):
        def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            started = time.perf_counter()
            changed = super().__call__(input_ids, scores)
            spent[0] += time.perf_counter() - started
            return changed

    def sums(count: int) -> str:
        pairs = [(rng.randrange(100, 1000), rng.randrange(10, 100)) for _ in range(count)]
        return "".join(f"Then {a} * {b} = {a * b}.\n" for a, b in pairs)

    for rows, lines in ((1, 5), (1, 100), (16, 5)):
        prompts = own_tokenizer([sums(lines) for _ in range(rows)], padding=True, padding_side="left")
        batch, spent[0] = prompts.convert_to_tensors("pt"), 0.0
        options = {"min_new_tokens": 128, "max_new_tokens": 128, "do_sample": False}
        whole = seconds(partial(model.generate, **batch, **options, logits_processor=[Timed(own_tokenizer)]))
        case = f"A batch of {rows}, after {batch['input_ids'].shape[1]:,} tokens"
        case += f". Ours takes {1000 * spent[0] / 128:.2f} ms a step"
        yield {"case": case, "ratio": whole / (whole - spent[0]), "seconds": whole}


def digit_places() -> Iterator[Line]:
    (model, own_tokenizer), stock = retrofit(T5), AutoModelForSeq2SeqLM.from_pretrained(T5)
    rows = subsample(open_data("contextual-bias-qa").examples("validation", "en", locale_was_chosen=True), 8, 0)
    texts = [f"question: {row.question} context: {row.context}" for row in rows]
    batch = own_tokenizer(texts, text_target=[row.answer for row in rows], padding=True, return_tensors="pt")

    def step(each: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
        each(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    steps = (
        partial(step, each.train(), torch.optim.AdamW(each.parameters(), 0, fused=True)) for each in (model, stock)
    )
    yield time_ratio(*steps, 25) | {"case": f"{T5}, a training step"}
    inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
    calls = (partial(each.eval().generate, **inputs, **TWENTY_STEPS) for each in (model, stock))
    yield time_ratio(*calls, 25) | {"case": f"{T5}, `generate`"}


def calculation() -> Iterator[Line]:
    rows = subsample(open_data("contextual-bias-qa").examples("validation", "en", locale_was_chosen=True), 8, 0)
    texts = [f"question: {row.question} context: {row.context}" for row in rows]
    for name in ("numeracy-t5", "numeracy-bart"):
        model, own_tokenizer = retrofit(name)
        for count, beams in ((1, 1), (8, 1), (1, 4), (8, 4)):
            inputs, steps = own_tokenizer(texts[:count], padding=True, return_tensors="pt"), []
            ours = partial(model.generate, **inputs, num_beams=beams)
            with model.lm_head.register_forward_hook(lambda *_: steps.append(1)):  # noqa: B023
                ours()
            # The same weights for as many steps. It has an end token that it never writes.
            stock = {"num_beams": beams, "max_new_tokens": len(steps), "eos_token_id": own_tokenizer.unk_token_id}
            baseline = partial(GenerationMixin.generate, model, **inputs, **stock)
            case = f"{name}, batch of {count}, {'greedy' if beams == 1 else f'{beams} beams'}"
            yield time_ratio(ours, baseline, 7) | {"case": case, "steps": len(steps)}


def genbert_cache() -> Iterator[Line]:
    model, own_tokenizer = retrofit(BERT)
    [row] = subsample(drop_examples(), 1, 0)
    inputs = own_tokenizer(row.question, row.context, truncation=True, max_length=256, return_tensors="pt")
    calls = (partial(model.eval().generate, **inputs, **TWENTY_STEPS, use_cache=each) for each in (True, False))
    yield speed_ratio(*calls, 5) | {"case": BERT}


def ask() -> Iterator[Line]:
    model, tokenizer = load_checkpoint("calculator")
    asker = Asker((model, tokenizer), None)
    word_problems = open_data("contextual-bias-qa").examples("test_ood", "en", locale_was_chosen=True)
    for case, rows in (
        ("word problems", subsample(word_problems, 256, 0)),
        ("DROP", subsample(drop_examples(), 32, 0)),
    ):
        answer, batches = partial(asker.answer, [(row.question, row.context) for row in rows]), []
        # The baseline gets the very batches that `ask` makes, already tokenized and sorted.
        with model.bert.register_forward_pre_hook(lambda _, *given: batches.append(given), with_kwargs=True):  # noqa: B023
            answer()
        yield time_ratio(answer, partial(_encode, model.bert, batches), 5) | {"case": case, "rows": len(rows)}


def ask_tables() -> Iterator[Line]:
    """The baseline is the same calculator without its table reader, whose encoder then reads the table."""
    (model, tokenizer), (plain, _) = load_checkpoint("calculator"), load_checkpoint("calculator")
    plain.config.table_actions = None
    rng, question = random.Random(0), "What were total sales in the West in 2023?"
    for rows in (20, 5000):
        lines = (
            f"{rng.randint(2022, 2024)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02},"
            f"{rng.choice(('North', 'East', 'West'))},{rng.randint(1, 20)},{rng.randint(500, 99999) / 100}"
            for _ in range(rows)
        )
        table = "\n".join(["Date,Region,Units,Sales", *lines])
        calls = (partial(numeracy.ask, question, table, model=(each, tokenizer)) for each in (model, plain))
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "sales.csv")).write_text(table)
            peak = command_cost("ask", question, "--context-file", file).peak_mb
        yield time_ratio(*calls, 5) | {"case": f"{rows:,} rows", "peak_mb": peak}


@torch.no_grad()
def _encode(encoder: torch.nn.Module, batches: list[tuple]) -> None:
    for arguments, options in batches:
        encoder(*arguments, **options)
