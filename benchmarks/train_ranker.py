"""Trains the ranker that tells `check` which series a sentence means, and writes src/numeracy/checking/ranker.npz.

    python benchmarks/train_ranker.py FOLDER

FOLDER holds hitab/ and tatqa/. It learns from true sentences that quote a number of their source: the training sets'
questions with their answers put in, and the tuning parts of benchmarks/checker.py. Train again after changing
checking/features.py, or how words are weighed.
"""

import ast
import json
import lzma
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from checker import everyday_sources, files_in, is_in_part, lines_of
from torch.nn.utils.rnn import pad_sequence

from numeracy import NumeracyError
from numeracy.checking.binding import Binding
from numeracy.checking.comparison import Comparison
from numeracy.checking.facts import Facts
from numeracy.checking.features import features
from numeracy.checking.lines import quote
from numeracy.checking.parsing import statements_in
from numeracy.checking.ranking import WEIGHTS, shortlist
from numeracy.checking.readings import of_its_size
from numeracy.checking.sources import facts_of, read_parts
from numeracy.io.merging import as_sources

# How often an example of each set is drawn. Real sentences are few, and they are what `check` meets.
DRAWS = {"hitab questions": 1.0, "tatqa questions": 1.0, "hitab sentences": 3.0, "everyday claims": 8.0}
HIDDEN, STEPS, BATCH = 24, 2000, 96
LACKING = 0.15  # The share of examples whose meant series is hidden, so that the right answer is none.
MOST_LOSS = 7.0  # Some numbers stand in their source by chance, and teach nothing.
NUMBER = re.compile(r"\$?\d[\d,.]*(?:%| million| billion)?")
Texts = tuple[str, Any, list[str]]  # A set's name, a source, and true sentences about it.


class Example(NamedTuple):
    origin: str
    features: torch.Tensor
    is_meant: torch.Tensor


def as_claim(question: str, answer: str) -> str:
    """Empty unless the question has one of the usual forms."""
    question = question.rstrip("? ")
    share = (
        r"(?i)\b(?:what|how many|how much)(?: is| was)?(?: the)? (?:percent(?:age)?|proportion|share)s?(?: points?)?\b"
    )
    for pattern, number in ((share, answer.rstrip("%") + "%"), (r"(?i)\bhow many\b", answer)):
        if found := re.search(pattern, question):
            return f"{question[: found.start()]}{number}{question[found.end() :]}."
    found = re.search(r"(?i)\b(?:what|how much) (is|was|were|are) ", question)
    is_a_share = re.search("percent|rate|proportion|prevalence", question) and re.fullmatch(r"\d+\.\d+", answer)
    unit = "%" if is_a_share else ""
    return f"{question[: found.start()]}{question[found.end() :]} {found[1]} {answer}{unit}." if found else ""


def hitab(folder: Path) -> Iterator[Texts]:
    tables = {Path(name).stem: json.loads(text) for name, text in files_in(folder / "tables_raw.tar.xz").items()}
    texts: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in lines_of(folder / "train_processed_shards.jsonl.xz"):
        cells = row["linked_cells"]["quantity_link"].get("[ANSWER]", {})
        if row["aggregation"] == ["none"] and len(cells) == 1 and row["context"] in tables:
            down, across = ast.literal_eval(next(iter(cells)))
            cell = "".join(each for line in tables[row["context"]]["texts"][down:][:1] for each in line[across:][:1])
            if NUMBER.fullmatch(cell):
                texts["hitab questions", row["context"]].append(as_claim(row["question"], cell))
    for row in lines_of(folder / "dev_samples.jsonl.xz"):
        if is_in_part(row["table_id"], tuning=True) and row["aggregation"] == ["none"]:
            texts["hitab sentences", row["table_id"]].append(row["sub_sentence"])
    for (origin, name), own in texts.items():
        yield origin, [[tables[name]["title"]], *tables[name]["texts"]], own


def tatqa(folder: Path) -> Iterator[Texts]:
    for report in json.loads(lzma.decompress((folder / "tatqa_dataset_train_rebuilt.json.xz").read_bytes())):
        spans = (each for each in report["questions"] if each["answer_type"] == "span" and each["answer"])
        texts = [as_claim(each["question"], each["answer"][0]) for each in spans if NUMBER.fullmatch(each["answer"][0])]
        prose = " ".join(each["text"] for each in report["paragraphs"])
        yield "tatqa questions", [report["table"]["table"], prose], texts


def everyday() -> Iterator[Texts]:
    for each in everyday_sources(tuning=True):
        yield "everyday claims", each["source"], [claim["text"] for claim in each["claims"] if claim["true"]]


def examples(sets: Iterable[Texts]) -> Iterator[Example]:
    for origin, source, texts in sets:
        if any(texts):
            try:
                facts = facts_of([part for _, part in read_parts(as_sources(source), "en")], "en")
                yield from (each for text in dict.fromkeys(texts) for each in examples_in(origin, text, facts))
            except NumeracyError:  # As for a decimal comma.
                continue


def examples_in(origin: str, text: str, facts: Facts) -> Iterator[Example]:
    """A number that stands in one or two series is taken to mean them."""
    for statement in statements_in(text, "en", facts):
        binding, comparison = Binding(statement, facts), Comparison(statement)
        holders = (each for each in of_its_size(binding) if binding.fits(each) and comparison.gives(quote(each)))
        meant = list(dict.fromkeys(each.series for each in holders if each.series in binding.quotable))
        if len(meant) in (1, 2) and comparison.steps >= 3 and not statement.mention.form:
            candidates = shortlist(binding, meant)
            is_meant = torch.tensor([each in meant for each in candidates])
            yield Example(origin, torch.tensor(features(binding, candidates)), is_meant)


def train(data: list[Example]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    inputs = pad_sequence([each.features for each in data], batch_first=True)
    is_meant = pad_sequence([each.is_meant for each in data], batch_first=True)
    is_there = pad_sequence([torch.ones_like(each.is_meant) for each in data], batch_first=True)
    draws, width = torch.tensor([DRAWS[each.origin] for each in data]), inputs.shape[-1]
    hidden, output = torch.nn.Linear(width, HIDDEN), torch.nn.Linear(width + HIDDEN, 1)
    groups = [{"params": hidden.parameters(), "weight_decay": 0.6}, {"params": output.parameters()}]
    optimizer = torch.optim.AdamW(groups, 0.02, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for _ in range(STEPS):
        batch = torch.multinomial(draws, BATCH, replacement=True)
        rows, is_lacking = inputs[batch], torch.rand(BATCH, 1) < LACKING
        is_shown = is_there[batch] & ~(is_meant[batch] & is_lacking)
        # The distances must not give away the series that was hidden.
        plain = rows[..., : width // 2]
        rows = torch.cat([plain, plain - plain.masked_fill(~is_shown[..., None], -9).amax(1, keepdim=True)], 2)
        scores = output(torch.cat([rows, hidden(rows).relu()], 2))[..., 0].masked_fill(~is_shown, -1e4)
        scores = torch.cat([scores, torch.zeros(BATCH, 1)], 1)  # The last stands for none.
        is_right = torch.cat([is_meant[batch], is_lacking], 1)
        loss = scores.logsumexp(1) - scores.masked_fill(~is_right, -1e4).logsumexp(1)
        optimizer.zero_grad()
        loss.clamp(max=MOST_LOSS).mean().backward()
        optimizer.step()
        schedule.step()
    weights = {
        "hidden": hidden.weight.T,
        "hidden_bias": hidden.bias,
        "output": output.weight.T,
        "output_bias": output.bias,
    }
    return {name: each.detach().half().numpy() for name, each in weights.items()}


if __name__ == "__main__":
    root = Path(sys.argv[1])
    found = list(examples([*hitab(root / "hitab"), *tatqa(root / "tatqa"), *everyday()]))
    print(dict(Counter(each.origin for each in found)))
    np.savez_compressed(WEIGHTS, **train(found))
