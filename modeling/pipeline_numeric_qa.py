"""`pipeline("numeric-qa", model=..., trust_remote_code=True)`, for every numeracy model that answers questions."""

from typing import Any

import torch
from transformers import Pipeline

from .calculator_answers import Answer
from .configuration_numeracy import calculates
from .errors import NumeracyError
from .number_parser import parse_number
from .prompts import causal_prompt, check_input_length, prompt_ids, question_prefix, reply_text

_OPTIONS = ("abstain", "threshold", "decimals", "locale")


class NumericQaPipeline(Pipeline):
    """Takes `question=` and `context=`, a dict with those keys, or a list of either. Gives `Answer.to_dict()`."""

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False

    def __call__(self, inputs: Any = None, context: Any = "", *, question: Any = None, **options: Any) -> Any:  # type: ignore[override]
        inputs = question if inputs is None else inputs
        options.pop("batch_size", None)  # Each row runs alone. numeracy.ask has batches.
        if isinstance(inputs, str | dict):
            return super().__call__(_as_row(inputs, context), **options)
        if inputs is None:
            raise NumeracyError("The pipeline needs a question. Pass question= and context=.")
        rows = list(inputs)
        contexts = [context] * len(rows) if isinstance(context, str) else list(context)
        if len(contexts) != len(rows):
            raise NumeracyError(f"There are {len(rows)} questions and {len(contexts)} contexts. Give one for each.")
        return [self(row, own, **options) for row, own in zip(rows, contexts, strict=True)]

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {name: options[name] for name in _OPTIONS if name in options}, {}

    def preprocess(self, row: dict[str, str], **options: Any) -> dict[str, str]:  # type: ignore[override]
        return row

    def _forward(self, row: dict[str, str], **options: Any) -> dict[str, Any]:  # type: ignore[override]
        model: Any = self.model
        if calculates(model.config):
            answer: Answer = model.answer(self.tokenizer, row["question"], row["context"], **options)
            return answer.to_dict()
        if unusable := next((name for name in options if name != "abstain"), None):
            raise NumeracyError(f"This model writes digits, so it takes no {unusable}. Leave it out.")
        write = self._continue if model.head_class == "AutoModelForCausalLM" else self._generate
        text = write(row["question"], row["context"])
        value = parse_number(text, locale=model.config.locale)
        return Answer(text if value is None else format(value, "f"), value).to_dict()

    def postprocess(self, answer: dict[str, Any], **options: Any) -> dict[str, Any]:  # type: ignore[override]
        return answer

    def _continue(self, question: str, context: str) -> str:
        model: Any = self.model
        tokenizer: Any = self.tokenizer
        ids = torch.tensor([prompt_ids(tokenizer, causal_prompt(tokenizer, question, context))], device=model.device)
        check_input_length(model.config, ids.shape[1], kept_free=model.generation_config.max_new_tokens or 0)
        output = model.generate(ids, attention_mask=torch.ones_like(ids))
        return reply_text(tokenizer, output[0, ids.shape[1] :].tolist())[0]

    def _generate(self, question: str, context: str) -> str:
        model: Any = self.model
        tokenizer: Any = self.tokenizer
        texts = (question, context) if tokenizer.is_for_reader else ((question_prefix(question) + context).strip(),)
        inputs = tokenizer(*([text] for text in texts), return_tensors="pt", return_offsets_mapping=True, verbose=False)
        offsets, ids = inputs.pop("offset_mapping")[0].tolist(), inputs["input_ids"][0].tolist()
        check_input_length(model.config, len(ids))
        output = model.generate(**inputs.to(model.device), return_dict_in_generate=True)
        first, last = output["spans"][0].tolist() if "spans" in output else (-1, -1)
        if first < 0:
            return str(tokenizer.decode(output.sequences[0].tolist(), skip_special_tokens=True, as_target=True)).strip()
        text = context if tokenizer.sep_token_id in ids[:first] else question
        return text[offsets[first][0] : offsets[last][1]].strip()


def _as_row(given: Any, context: Any) -> dict[str, str]:
    row = given if isinstance(given, dict) else {"question": given}
    question, context = row.get("question"), row.get("context", row.get("passage", context))
    if not (isinstance(question, str) and question.strip() and isinstance(context, str)):
        raise NumeracyError("The pipeline needs a question and a context as texts. Write a table in Markdown.")
    return {"question": question, "context": context}
