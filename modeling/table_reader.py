"""The calculator's table reader: a small network that relates a question's words to a table's labels.

It shares the encoder's word embeddings, which is how `priciest` finds `Cost`. Its decoder is the calculator's kind.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from .calculator_decoder import Memory, ProgramDecoder
from .table_items import CELL_FEATURES, LINE_FEATURES, WORD_FEATURES, Items
from .table_programs import TABLE_ARITIES

_HEADS, _RELATIONS = 4, 9
_MOST_PIECES = 4  # Of one word.
_LIKENESS = (0.25, 0.4, 0.6, 0.9)  # The cosines at which two words begin to count as alike, more and more.


class TableTokens(NamedTuple):
    ids: range  # Only its length is used, to batch like with like.
    items: Items
    tensors: dict[str, Tensor]


@lru_cache(maxsize=1 << 16)
def _pieces(backend: Any, word: str) -> list[int]:
    """Without unknown ones, which would make all foreign words alike."""
    unknown = backend.token_to_id("[UNK]")
    ids = [each for each in backend.encode(word, add_special_tokens=False).ids if each != unknown][:_MOST_PIECES]
    return [*ids, *[0] * (_MOST_PIECES - len(ids))]


def tokenize_items(backend: Any, items: Items) -> TableTokens:
    """Zero pads every tensor, so whatever is an index counts from one."""
    vocabulary = {"": 0}

    def numbered(words: Sequence[str]) -> list[int]:
        return [vocabulary.setdefault(word, len(vocabulary)) for word in words]

    lines, count = items.lines, len(items.words)
    longest = max(1, *(len(line.words) for line in lines))
    places = {place: at for at, place in enumerate(dict.fromkeys([None, *(line.place for line in lines)]))}
    indices = {
        "question": numbered([word.token for word in items.words]),
        "labels": [numbered(line.words) + [0] * (longest - len(line.words)) for line in lines],
        "pieces": [_pieces(backend, word) for word in vocabulary],
        "positions": [[max(line.row + 1, 0), max(line.column + 1, 0), places[line.place], 1] for line in lines],
    }
    features = {
        "links": [[line.links.get(at, 0.0) for at in range(count)] for line in lines],
        "word_features": items.word_features,
        "line_features": items.line_features,
    }
    tensors = {name: torch.tensor(rows, dtype=torch.int32) for name, rows in indices.items()}
    tensors |= {name: torch.tensor(rows, dtype=torch.half) for name, rows in features.items()}
    tensors["cells"] = torch.tensor(items.cells, dtype=torch.int32).reshape(-1, 2) + 1
    tensors["cell_features"] = torch.tensor(items.cell_features, dtype=torch.half).reshape(-1, CELL_FEATURES)
    return TableTokens(range(count + len(lines) + len(items.cells) // 3), items, tensors)


def stacked(rows: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    batch = {}
    for name, first in rows[0].items():
        sizes = [max(1, *(row[name].shape[axis] for row in rows)) for axis in range(first.dim())]
        batch[name] = torch.zeros(len(rows), *sizes, dtype=torch.float if first.is_floating_point() else torch.long)
        for index, row in enumerate(rows):
            batch[name][index][tuple(slice(size) for size in row[name].shape)] = row[name]
    return batch


class _Layer(nn.Module):
    """Self-attention that is told which words name which items, and which items share a line."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inputs, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mix = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, states: Tensor, bias: Tensor, dropout: float) -> Tensor:
        queries, keys, values = (
            self.inputs(self.first_norm(states)).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        weights = (queries * keys.shape[-1] ** -0.5 @ keys.mT + bias).softmax(-1)
        states = states + self.output((weights @ values).transpose(1, 2).flatten(2))
        mixed: Tensor = states + functional.dropout(self.mix(self.second_norm(states)), dropout, self.training)
        return mixed


class TableReader(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        width, self._config = config.table_width, config
        self.words = nn.Linear(config.hidden_size, width)
        self.word_features = nn.Linear(WORD_FEATURES + len(_LIKENESS), width)
        self.order = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.lines = nn.Linear(LINE_FEATURES + 2 * len(_LIKENESS) + 2 * width, width)
        self.relations = nn.Linear(_RELATIONS, _HEADS)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(config.table_layers))
        self.norm = nn.LayerNorm(width)
        self.sides = nn.Linear(width, width)
        self.cell_features, self.cell_norm = nn.Linear(CELL_FEATURES, width), nn.LayerNorm(width)
        self.negative = nn.Linear(width, 1)  # Whether the wording allows a negative answer.
        self.decoder = ProgramDecoder(config.table_actions, TABLE_ARITIES, width, width, layers=1, has_lines=True)

    def forward(self, embeddings: Tensor, batch: Mapping[str, Tensor]) -> Memory:
        pieces, question, labels, positions = (batch[name] for name in ("pieces", "question", "labels", "positions"))
        rows, dtype = torch.arange(len(pieces), device=pieces.device).unsqueeze(1), self.norm.weight.dtype
        vectors = functional.embedding_bag(pieces.flatten(0, 1), embeddings, mode="mean", padding_idx=0)
        # In float16, the padding's vector of zeros would become NaN.
        vectors = functional.normalize(vectors.float(), dim=-1).to(dtype).unflatten(0, pieces.shape[:2])
        is_word, is_line, is_label = question > 0, positions[..., 3] > 0, (labels > 0).unsqueeze(-1)
        label_sizes = is_label.sum(2).clamp(min=1).to(dtype)

        cosines = (vectors @ vectors[rows, question].mT)[rows.unsqueeze(-1), labels]  # (rows, lines, label, question)
        likeness, links = cosines.amax(2), batch["links"].to(dtype)
        by_label = self._graded(cosines.amax(3))
        words = self.words(vectors * vectors.shape[-1] ** 0.5)
        if self.training and self._config.table_word_dropout:  # So that matching counts, and not a word by heart.
            words = words * (torch.rand_like(words[..., :1]) >= self._config.table_word_dropout)

        given = torch.cat([batch["word_features"].to(dtype), self._graded(likeness.amax(1))], -1)
        asked = words[rows, question] + self.word_features(given)
        asked = asked + self._in_order(asked * is_word.unsqueeze(-1), is_word)
        aligned = torch.maximum(links, (likeness - _LIKENESS[1]).clamp(min=0))
        bags = words.new_zeros(*labels.shape[:2], words.shape[1]).scatter_add(2, labels, is_label[..., 0].to(dtype))
        described = [
            batch["line_features"].to(dtype),
            by_label.sum(2) / label_sizes,
            by_label.amax(2),
            bags @ words / label_sizes**0.5,
            aligned @ asked / aligned.sum(-1, keepdim=True).clamp(min=1),
        ]
        states, is_token = torch.cat([asked, self.lines(torch.cat(described, -1))], 1), torch.cat([is_word, is_line], 1)
        bias = self.relations(_relations(links, likeness, positions)).permute(0, 3, 1, 2) * 4
        bias = bias.masked_fill(~is_token[:, None, None], torch.finfo(bias.dtype).min).contiguous()
        for layer in self.layers:
            states = layer(states, bias, self._config.hidden_dropout_prob)
        return self._memory(self.norm(states), is_word, is_line, batch)

    def _graded(self, cosines: Tensor) -> Tensor:
        return ((cosines.unsqueeze(-1) - cosines.new_tensor(_LIKENESS)) * 8).clamp(0, 1)

    def _in_order(self, asked: Tensor, is_word: Tensor) -> Tensor:
        """Packed, so that padding does not reach the backward direction."""
        packed = nn.utils.rnn.pack_padded_sequence(asked, is_word.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        return nn.utils.rnn.pad_packed_sequence(self.order(packed)[0], batch_first=True)[0]

    def _memory(self, states: Tensor, is_word: Tensor, is_line: Tensor, batch: Mapping[str, Tensor]) -> Memory:
        """A cell is made of its row and its column. Each row's operands are put in the order of `Items.value`."""
        asked, lines = states.split([is_word.shape[1], is_line.shape[1]], 1)
        rows = torch.arange(len(states), device=states.device).unsqueeze(1)
        row, column = (batch["cells"] - 1).clamp(min=0).unbind(-1)
        cells = lines[rows, row] + self.sides(lines)[rows, column]
        cells = self.cell_norm(cells + self.cell_features(batch["cell_features"].to(cells.dtype)))
        places = batch["positions"][..., :2]
        cell_places = torch.stack([places[rows, row, 0], places[rows, column, 1]], -1)
        places = torch.cat([places, cell_places, places.new_zeros(*is_word.shape, 2)], 1)
        is_operand = torch.cat([is_line, batch["cells"][..., 0] > 0, is_word], 1)
        order = pad_sequence([each.nonzero()[:, 0] for each in is_operand], batch_first=True, padding_value=-1)
        start = (asked * is_word.unsqueeze(-1)).sum(1) / is_word.sum(1, keepdim=True)
        operands = torch.cat([lines, cells, asked], 1)[rows, order]
        is_token = torch.cat([is_word, is_line], 1)
        return self.decoder.memory_of(start, states, is_token, operands, order >= 0, places[rows, order])


def _relations(links: Tensor, likeness: Tensor, positions: Tensor) -> Tensor:
    """Between every two of the words and the items: `(rows, words + lines, words + lines, _RELATIONS)`."""
    count, size = links.shape[2], sum(links.shape[1:])
    relations = links.new_zeros(len(links), size, size, _RELATIONS)
    for index, matches in enumerate((links, (likeness - _LIKENESS[0]).clamp(min=0))):
        relations[:, count:, :count, index], relations[:, :count, count:, index] = matches, matches.mT
    steps = torch.arange(count, device=links.device)
    gaps = steps - steps.unsqueeze(1)
    for index, sign in enumerate((1, -1), 2):
        relations[:, :count, :count, index] = (gaps * sign > 0) / gaps.abs().clamp(min=1)
    own, other = positions[:, :, None, :3], positions[:, None, :, :3]
    are_placed = (own > 0) & (other > 0)
    relations[:, count:, count:, 4:6] = (are_placed & (own == other))[..., 1:]
    relations[:, count:, count:, 6] = (are_placed & (own == other + 1))[..., :2].any(-1)
    relations[:, count:, count:, 7] = (are_placed & (own + 1 == other))[..., :2].any(-1)
    relations[:, count:, count:, 8] = (links @ links.mT).clamp(max=1)  # Rivals for the same words.
    return relations
