"""Finds out what staged repositories hold. As a script, it does so as their users will: without numeracy."""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import torch

_QUESTIONS = (
    ("How much is the jacket now?", "Tom bought a jacket for 172.53 dollars. Its price rose by 12%."),
    ("How many are left?", "A box had 1,204 pens, and 37 were sold."),
    ("What is 305 minus 17?", ""),
)
_COMPARED = ("answer", "expression", "reason")


def probe_model(model: Any, tokenizer: Any, answer: Any = None) -> dict[str, Any]:
    """Its answers, and also its tokens and weights, since a barely trained model answers everything alike."""
    if answer is None:
        from numeracy.modeling.pipeline_numeric_qa import NumericQaPipeline

        answer = NumericQaPipeline(model=model, tokenizer=tokenizer, device=torch.device("cpu"))
    answers = []
    for question, context in _QUESTIONS:
        try:
            given = answer(question=question, context=context)
            answers.append([given[key] for key in _COMPARED])
        except ValueError as error:  # Such as a model for very short inputs.
            answers.append([str(error)])
    weights = hashlib.sha256()
    for _, weight in sorted(model.state_dict().items()):
        weights.update(weight.cpu().contiguous().flatten().view(torch.uint8).numpy())
    tokens = [tokenizer(context)["input_ids"] for _, context in _QUESTIONS]
    return {"answers": answers, "tokens": tokens, "weights": weights.hexdigest()}


def _forced_result(folder: str) -> str:
    """What a random model writes after a product, with the folder as its `custom_generate`."""
    from transformers import ByT5Tokenizer, GPT2Config, GPT2LMHeadModel

    tokenizer: Any = ByT5Tokenizer()
    torch.manual_seed(0)
    model: Any = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1)).eval()
    prompt = tokenizer("1234 * 5678 = ", add_special_tokens=False, return_tensors="pt")
    ids = model.generate(
        **prompt, max_new_tokens=7, custom_generate=folder, trust_remote_code=True, tokenizer=tokenizer
    )
    return str(tokenizer.decode(ids[0, -7:]))


def _probe(kind: str, folder: str, configs: list[str]) -> Any:
    if kind == "dataset":
        from datasets import load_dataset

        return {config: load_dataset(folder, config).num_rows for config in configs}
    if configs == ["results"]:
        return {"results": _forced_result(folder)}
    from transformers import pipeline

    answer = pipeline("numeric-qa", model=folder, trust_remote_code=True, device="cpu")  # type: ignore[call-overload]
    return probe_model(answer.model, answer.tokenizer, answer)


if __name__ == "__main__":
    sys.modules["numeracy"] = None  # type: ignore[assignment]
    found = []
    for job in json.load(sys.stdin):
        try:
            found.append({"found": _probe(*job)})
        except Exception as error:  # noqa: BLE001 - Whatever it is, the parent reports it.
            found.append({"error": f"{type(error).__name__}: {error}"})
    Path(sys.argv[1]).write_text(json.dumps(found), encoding="utf-8")
