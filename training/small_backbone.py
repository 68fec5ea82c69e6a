"""A BERT or RoBERTa small enough to train from scratch on one core, with a vocabulary made for the data.

From BERT's usual random start, such a model guesses from the entity for thousands of steps before it reads a
digit. So it starts with some of the structure that pretraining would have given it.
"""

import math
import re
import string
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from transformers import AddedToken, BertConfig, BertForMaskedLM, BertTokenizer, RobertaConfig, RobertaForMaskedLM

from numeracy.io.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.places_encoder import NOT_A_DIGIT
from numeracy.models.loading import Model, Tokenizer, quiet_transformers
from numeracy.training.recipe import Recipe

SMALL_BACKBONES: dict[str, tuple[Any, Any]] = {
    "small-bert": (BertConfig, BertForMaskedLM),
    "small-roberta": (RobertaConfig, RobertaForMaskedLM),
}
# A 30,000-word output layer would cost more than all the rest of a small model.
_VOCABULARY_WORDS = 2000
_HEAD_WIDTH = 32
_ROWS_FOR_PHRASES = 1500
_WORD = re.compile(r" ?(?:\w+|\S)")
# From the start of a word, and without digits. Nor with an apostrophe, so that `Tom's` has the token of `Tom`.
_PHRASE = re.compile(r" [^\W\d][^\d']*")
# With `small_local_heads`, positions have dimensions of their own: a cosine and a sine for each of these frequencies.
_FREQUENCIES = torch.tensor([2.4, 1.6, 1.0, 0.6, 0.35, 0.18, 0.08, 0.03])
_POSITION_WIDTH = 2 * len(_FREQUENCIES)  # Also the width of a head.
_NEIGHBOURS = (1, 2, 3, -1, -2)
# With `small_place_heads`, places have the next dimensions. These frequencies keep any 17 places equally far apart.
_PLACE_FREQUENCIES = torch.arange(1, 9) * 2 * math.pi / 17
_PLACE_DIMENSIONS = slice(_POSITION_WIDTH, 2 * _POSITION_WIDTH)
_PLACE_DISTANCES = (0, 0, 0, -1, -1, 1)


def save_small_backbone(recipe: Recipe, train: Sequence[Example], folder: str) -> None:
    tokenizer = _small_tokenizer(train)
    phrases = _common_phrases(train, recipe.small_phrases)
    tokenizer.add_tokens([AddedToken(phrase, single_word=True, normalized=True) for phrase in phrases])
    config_class, model_class = SMALL_BACKBONES[recipe.model]
    config = config_class(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        hidden_size=recipe.small_width,
        intermediate_size=3 * recipe.small_width,
        num_hidden_layers=recipe.small_layers,
        num_attention_heads=recipe.small_width // (_POSITION_WIDTH if recipe.small_local_heads else _HEAD_WIDTH),
        max_position_embeddings=max(recipe.max_input_tokens, recipe.max_target_tokens) + 1,
        # BERT's 0.02 suits its width of 768. A narrow model learns very slowly from it.
        initializer_range=0.7 * recipe.small_width**-0.5,
    )
    with quiet_transformers(), torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(recipe.seed)
        model = model_class(config)
        embeddings = model.base_model.embeddings
        positions = embeddings.position_embeddings.weight
        positions.copy_(_waves(*positions.shape) * config.initializer_range)
        _order_digits(embeddings.word_embeddings.weight, tokenizer, config.initializer_range)
        for layer in model.base_model.encoder.layer:
            _start_by_copying(layer)
        if recipe.small_local_heads:
            _look_at_neighbours(model.base_model, tokenizer)
            _look_at_repeats(model.base_model.encoder.layer[0].attention)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


@torch.no_grad()
def start_added_weights(model: Model, recipe: Recipe) -> None:
    """`retrofit` adds weights so as to spare a pretrained model. Here there is nothing to spare."""
    if model.config.digit_places:
        generator = torch.Generator().manual_seed(recipe.seed)
        places = model.get_encoder().digit_places.weight
        places.normal_(std=model.config.initializer_range, generator=generator)
        if recipe.small_local_heads:
            places[:, :_POSITION_WIDTH] = 0
    if recipe.small_place_heads:
        if not (recipe.small_local_heads and model.config.digit_places and recipe.small_width > 2 * _POSITION_WIDTH):
            raise NumeracyError("small_place_heads needs small_local_heads, digit_places and a width of 64 or more.")
        _look_at_places(model.get_encoder())
    for name, layer in model.named_children():
        if name in ("encoder_ffnn", "decoder_ffnn"):  # GenBERT's.
            layer.dense.weight.mul_(0.2).add_(torch.eye(model.config.hidden_size))


def _waves(positions: int, width: int) -> torch.Tensor:
    """Sines and cosines of unit variance, so that neighbouring positions look alike."""
    frequencies = 1.5 * 200.0 ** -(torch.arange(width // 2) / (width // 2))
    angles = torch.arange(positions).unsqueeze(-1) * frequencies
    waves: torch.Tensor = torch.stack([angles.sin(), angles.cos()], -1).flatten(1) * 2**0.5
    return waves


def _order_digits(words: torch.Tensor, tokenizer: Tokenizer, size: float) -> None:
    """Near digits get near vectors, on a line and on a clock face. A pair of digits counts as d.d."""
    width = words.shape[1]
    directions = torch.randn(4, width)
    offsets = {prefix: 0.5 * torch.randn(width) for prefix in ("", "##")}
    for pieces, offset in ((string.digits, 0), ([f"{n:02d}" for n in range(100)], 0.5 * torch.randn(width))):
        value = torch.arange(len(pieces)) * 10 / len(pieces)
        angle = value * math.tau / 10
        features = torch.stack([torch.ones_like(value), (value - 4.5) / 2, 1.4 * angle.sin(), 1.4 * angle.cos()], -1)
        vectors = features @ directions / 2.3 + 0.4 * torch.randn(len(pieces), width) + offset
        for prefix, mark in offsets.items():
            words[tokenizer.convert_tokens_to_ids([prefix + piece for piece in pieces])] = 1.5 * size * (vectors + mark)


def _start_by_copying(layer: Any) -> None:
    """Attention that looks at similar tokens and passes them on unchanged, in the manner of mimetic initialisation."""
    attention = layer.attention.self
    attention.query.weight.mul_(1.2)
    attention.key.weight.mul_(0.54).add_(0.9 * attention.query.weight)
    torch.nn.init.orthogonal_(attention.value.weight, gain=0.7**0.5)
    layer.attention.output.dense.weight.copy_(attention.value.weight.T)
    layer.output.dense.weight.mul_(0.3)


def _look_at_neighbours(stack: Any, tokenizer: Tokenizer) -> None:
    """Heads in the first layer that each read the token at a fixed distance, as some of a pretrained BERT's do."""
    embeddings, attention, own = stack.embeddings, stack.encoder.layer[0].attention, _POSITION_WIDTH
    words, positions = embeddings.word_embeddings.weight, embeddings.position_embeddings.weight
    width, size = words.shape[1], stack.config.initializer_range
    positions.zero_()[:, :own] = 2 * size * _phases(len(positions), _FREQUENCIES)
    words[:, :own] = 0
    embeddings.token_type_embeddings.weight.zero_()
    # A head is narrow, so one that looks ahead carries the directions that tell a number's tokens apart.
    shown = words[tokenizer.convert_tokens_to_ids([*(f"##{each}" for each in string.digits + "."), *"059"])]
    others = size * torch.randn(own - len(shown), width) * (torch.arange(width) >= own)
    directions = torch.linalg.svd(torch.cat([shown, others]), full_matrices=False).Vh

    query, key, value = (getattr(attention.self, name).weight.split(own) for name in ("query", "key", "value"))
    outputs = attention.output.dense.weight.split(own, dim=1)
    for head, distance in enumerate(_NEIGHBOURS[: len(query)]):
        query[head].mul_(0.1)[:, :own] += 1.5 * _rotation(_FREQUENCIES, distance)
        key[head].mul_(0.1)[:, :own] += 1.5 * torch.eye(own)
        value[head][:, :own] = 0
        if distance > 0:
            value[head].copy_(0.8 * directions)
        outputs[head].normal_(std=0.6 * width**-0.5)[:own] = 0


def _look_at_repeats(attention: Any) -> None:
    """One head that tells a word where else it stands. Without it, a model long fails to learn whose thing is whose."""
    own, width = _POSITION_WIDTH, attention.self.all_head_size
    head = slice(own * len(_NEIGHBOURS), own * (len(_NEIGHBOURS) + 1))
    if head.stop > width:
        return
    query, key, value = (getattr(attention.self, name).weight[head] for name in ("query", "key", "value"))
    # Sharp, so that it lasts longer. Training puts it to other uses unless the model needs it early.
    query.zero_()[:, own:] = 3 * torch.linalg.qr(torch.randn(width - own, own)).Q.T
    key.copy_(query)
    value.zero_()[:, :own] = torch.eye(own)
    attention.output.dense.weight[:, head].normal_(std=1.5 * width**-0.5)[:own] = 0


def _look_at_places(stack: Any) -> None:
    """Heads that each read the digits of one place, or of the next, so that what one place learns holds at all."""
    config, places, own = stack.config, stack.digit_places.weight, _PLACE_DIMENSIONS
    size = 2 * config.initializer_range / config.place_scale
    places.zero_()[:, own] = size * _phases(len(places), _PLACE_FREQUENCIES)
    places[NOT_A_DIGIT] = 0
    stack.embeddings.word_embeddings.weight[:, own] = 0
    for depth, layer in enumerate(stack.encoder.layer):
        for output in (layer.attention.output, layer.output):
            output.dense.weight[own] *= 0.1
        attention, taken = layer.attention.self, 0 if depth else len(_NEIGHBOURS) + 1
        queries, keys = (each.weight.split(_POSITION_WIDTH)[taken:] for each in (attention.query, attention.key))
        for query, key, distance in zip(queries, keys, _PLACE_DISTANCES, strict=False):
            query.mul_(0.3)[:, own] += _rotation(_PLACE_FREQUENCIES, distance)
            key.mul_(0.3)[:, own] += torch.eye(_POSITION_WIDTH)


def _phases(count: int, frequencies: torch.Tensor) -> torch.Tensor:
    angles = torch.arange(count).unsqueeze(-1) * frequencies
    return torch.cat([angles.cos(), angles.sin()], -1)


def _rotation(frequencies: torch.Tensor, distance: int) -> torch.Tensor:
    """Turns a row of `_phases` into the one that is `distance` rows later."""
    cosines, sines = (frequencies * distance).cos().diag(), (frequencies * distance).sin().diag()
    return torch.cat([torch.cat([cosines, -sines], 1), torch.cat([sines, cosines], 1)])


def _common_phrases(train: Sequence[Example], count: int) -> list[str]:
    """Runs of words without digits, found by merging the commonest pair again and again, as in byte-pair encoding."""
    sample = train[:: max(1, len(train) // _ROWS_FOR_PHRASES)]
    texts = [_WORD.findall(f" {text.lower()}") for row in sample for text in (row.question or "", row.context)]
    phrases: list[str] = []
    for _ in range(count):
        pairs = Counter(pair for words in texts for pair in pairwise(words))
        allowed = (pair for pair, seen in pairs.most_common() if seen > 1 and _PHRASE.fullmatch("".join(pair)))
        if (pair := next(allowed, None)) is None:
            break
        phrases.append("".join(pair))
        for words in (words for words in texts if pair[0] in words):
            for at in reversed(range(len(words) - 1)):
                if tuple(words[at : at + 2]) == pair:
                    words[at : at + 2] = phrases[-1:]
    return [phrase.strip() for phrase in phrases]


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
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *common[:_VOCABULARY_WORDS]]
    pieces += [prefix + piece for piece in [*characters, *(f"{n:02d}" for n in range(100))] for prefix in ("", "##")]
    return BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})
