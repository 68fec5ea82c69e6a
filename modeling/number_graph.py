"""NumNet's numerically aware graph network (Ran et al., 2019)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .token_numbers import TokenNumber

# The sender is greater than the receiver or not, and each of the two is in the question or the passage.
EDGE_TYPES = 8


class Nodes(NamedTuple):
    """One node for each occurrence of a number, padded to the same count in every row."""

    positions: Tensor
    ranks: Tensor  # The order of the values, from exact decimals. Equal values have equal ranks.
    present: Tensor
    in_passage: Tensor

    @classmethod
    def of(cls, numbers: Sequence[Sequence[TokenNumber]], passage: Tensor) -> "Nodes":
        width = max(1, *map(len, numbers))
        table = []
        for row in numbers:
            ranks = {value: rank for rank, value in enumerate(sorted({number.value for number in row}))}
            table.append([(n.position, ranks[n.value], 1) for n in row] + [(0, 0, 0)] * (width - len(row)))
        positions, order, present = torch.tensor(table, device=passage.device).unbind(-1)
        return cls(positions, order, present.bool(), passage.gather(-1, positions) & present.bool())

    def states(self, token_states: Tensor) -> Tensor:
        return token_states[torch.arange(len(token_states)).unsqueeze(-1), self.positions]


class NumberGraph(nn.Module):
    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.relevance = nn.Linear(width, 1)
        self.own = nn.Linear(width, width)
        self.edges = nn.Linear(width, EDGE_TYPES * width, bias=False)

    def forward(self, states: Tensor, nodes: Nodes) -> Tensor:
        rows, count, width = states.shape
        # Indexed by row, receiver and sender.
        others = ~torch.eye(count, dtype=torch.bool, device=states.device)
        linked = nodes.present.unsqueeze(2) & nodes.present.unsqueeze(1) & others
        greater = nodes.ranks.unsqueeze(1) > nodes.ranks.unsqueeze(2)
        kinds = 4 * greater + 2 * nodes.in_passage.unsqueeze(1) + nodes.in_passage.unsqueeze(2)
        shares = linked / linked.sum(-1, keepdim=True).clamp(min=1)
        weights = (nn.functional.one_hot(kinds, EDGE_TYPES) * shares.unsqueeze(-1)).flatten(2)
        for _ in range(self.steps):
            messages = (self.edges(states) * self.relevance(states).sigmoid()).view(rows, count * EDGE_TYPES, width)
            states = (self.own(states) + weights.to(messages.dtype) @ messages).relu()
        return states
