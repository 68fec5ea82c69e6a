"""The model that a run starts from: a retrofitted checkpoint, or a small backbone made for the data."""

import string
import tempfile
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer, RobertaConfig, RobertaForMaskedLM

from numeracy.evaluation.encoding import check_length_limit
from numeracy.files.checkpoints import Model, Tokenizer, quiet_transformers
from numeracy.files.examples import Example
from numeracy.files.retrofit import retrofit
from numeracy.modeling.architectures import BY_MODEL_TYPE
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.number_parser import parse_number
from numeracy.training.recipe import Recipe

SMALL_BACKBONES: dict[str, tuple[Any, Any]] = {
    "small-bert": (BertConfig, BertForMaskedLM),
    "small-roberta": (RobertaConfig, RobertaForMaskedLM),
}
# A 30,000-word output layer would cost more than all the rest of a small model.
_SMALL_VOCABULARY_WORDS = 2000
_HEAD_WIDTH = 32
_RETROFIT_SETTINGS = (
    *("architecture", "number_format", "digit_places", "locale", "integer_places", "decimal_places", "decoder"),
)


def starting_model(recipe: Recipe, train: Sequence[Example]) -> tuple[Model, Tokenizer]:
    """The recipe's settings go into the config, and take effect when the model is saved and loaded."""
    options = {name: getattr(recipe, name) for name in _RETROFIT_SETTINGS}
    if recipe.model in SMALL_BACKBONES:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            _save_small_backbone(recipe, train, folder)
            model, tokenizer = retrofit(folder, **options)
    else:
        model, tokenizer = retrofit(recipe.model, **options)

    config = model.config
    for setting in ("max_input_tokens", "max_target_tokens"):
        check_length_limit(model, setting, getattr(recipe, setting))
        setattr(config, setting, getattr(recipe, setting))
    model.generation_config.update(max_new_tokens=recipe.max_target_tokens, num_beams=recipe.beams)
    if recipe.dropout is not None:
        config.update(dict.fromkeys(BY_MODEL_TYPE[config.model_type].dropout_settings, recipe.dropout))
    if config.model_type == "numeracy-genbert":
        config.update({"position_shift": recipe.position_shift, "masked_lm_weight": recipe.masked_lm_weight})
    elif recipe.position_shift or recipe.masked_lm_weight:
        raise NumeracyError("position_shift and masked_lm_weight are GenBERT's. Remove them, or start from a BERT.")
    # A head that has been trained keeps the scale that it learned with.
    if getattr(config, "number_decoder", None) == "regression" and config.answer_scale == 1:
        values = [parse_number(example.answer, locale=config.locale) for example in train]
        config.answer_scale = fmean([abs(float(value)) for value in values if value] or [1])
    return model, tokenizer


def _save_small_backbone(recipe: Recipe, train: Sequence[Example], folder: str) -> None:
    tokenizer = _small_tokenizer(train)
    config_class, model_class = SMALL_BACKBONES[recipe.model]
    config = config_class(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        hidden_size=recipe.small_width,
        intermediate_size=3 * recipe.small_width,
        num_hidden_layers=recipe.small_layers,
        num_attention_heads=recipe.small_width // _HEAD_WIDTH,
        max_position_embeddings=max(recipe.max_input_tokens, recipe.max_target_tokens) + 1,
        # BERT's 0.02 suits its width of 768. A narrow model learns very slowly from it.
        initializer_range=0.7 * recipe.small_width**-0.5,
    )
    with quiet_transformers(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(recipe.seed)
        model = model_class(config)
        positions = model.base_model.embeddings.position_embeddings.weight
        positions.data = _waves(*positions.shape) * config.initializer_range
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def _waves(positions: int, width: int) -> torch.Tensor:
    """Sines and cosines of unit variance, so that neighbouring positions look alike before any training."""
    frequencies = 1.5 * 200.0 ** -(torch.arange(width // 2) / (width // 2))
    angles = torch.arange(positions).unsqueeze(-1) * frequencies
    waves: torch.Tensor = torch.stack([angles.sin(), angles.cos()], -1).flatten(1) * 2**0.5
    return waves


def _small_tokenizer(train: Sequence[Example]) -> Tokenizer:
    """WordPiece with the data's commonest words, its characters, and all pairs of digits for the sub-word format."""
    backend = BertTokenizer().backend_tokenizer
    texts = {text for example in train for text in (example.question or "", example.context, example.answer)}
    chunks = Counter(chunk for text in texts for chunk in text.split())
    words: Counter[str] = Counter()
    for chunk, count in chunks.items():
        for word, _ in backend.pre_tokenizer.pre_tokenize_str(backend.normalizer.normalize_str(chunk)):
            words[word] += count
    characters = sorted({*"".join(words), *string.ascii_lowercase, *string.digits, *string.punctuation})
    common = sorted((word for word in words if word.isalpha() and len(word) > 1), key=lambda word: (-words[word], word))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *common[:_SMALL_VOCABULARY_WORDS]]
    pieces += [prefix + piece for piece in [*characters, *(f"{n:02d}" for n in range(100))] for prefix in ("", "##")]
    return BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})
