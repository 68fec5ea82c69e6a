"""The calculator's decoder: a small recurrent network that writes a program, pointing at the text's numbers.

Its choices are the config's actions, followed by one for each number. It can choose only what keeps the program whole.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .calculator_programs import END, LONGEST_PROGRAM, MISSING, SPAN, Program
from .modeling_heads import IMPOSSIBLE, masked_log_softmax

_HEADS = 4
_DEEPEST_STACK = 8
# Whether a number has been used, whether it follows the last one, and whether it shares that one's row and column.
_MARKS, _TABLE_MARKS = 4, 16
_ENDINGS = (END, SPAN, MISSING)
_NEGLIGIBLE = 7.0  # A beam that trails the best by this much log-probability is given up.


class Memory(NamedTuple):
    """What the decoder needs of each row's text."""

    start: Tensor
    tokens: Tensor  # (rows, 2 * layers, heads, tokens, width / heads): each layer's keys and values.
    is_token: Tensor
    operand_inputs: Tensor
    operand_keys: Tensor
    is_operand: Tensor
    lines: Tensor  # (rows, operands, 2): each one's row and column in a table, or zero.

    def select(self, rows: Tensor) -> "Memory":
        return Memory(*(part[rows] for part in self))


class _State(NamedTuple):
    """Of several programs for each row, or of several steps of one."""

    hidden: Tensor
    depth: Tensor
    used: Tensor  # Which numbers have been taken.
    last: Tensor  # The one that was taken last, or -1.


class _CrossAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.output = nn.Linear(width, width), nn.Linear(width, width)
        self.mix = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, is_token: Tensor) -> Tensor:
        queries = self.query(states).unflatten(-1, (_HEADS, -1)).transpose(1, 2)
        weights = queries @ keys.mT / keys.shape[-1] ** 0.5
        weights = weights.masked_fill(~is_token[:, None, None], torch.finfo(weights.dtype).min)
        states = self.first_norm(states + self.output((weights.softmax(-1) @ values).transpose(1, 2).flatten(2)))
        mixed: Tensor = self.second_norm(states + self.mix(states))
        return mixed


class ProgramDecoder(nn.Module):
    def __init__(
        self,
        actions: Sequence[str],
        arities: Mapping[str, int],
        inputs: int,
        width: int,
        *,
        layers: int,
        has_lines: bool = False,
    ) -> None:
        """`arities` says how many values an action takes from the stack, where it takes any."""
        super().__init__()
        self._actions, self._arities, self._has_lines = list(actions), arities, has_lines
        self.start = nn.Linear(inputs, width)
        self.keys_and_values = nn.Linear(inputs, 2 * layers * width)
        self.operands = nn.Linear(inputs, 2 * width)
        self.action_inputs = nn.Embedding(len(self._actions), width)
        self.depths = nn.Embedding(_DEEPEST_STACK + 1, width)
        self.cell = nn.GRUCell(width, width)
        self.readings = nn.ModuleList(_CrossAttention(width) for _ in range(layers))
        self.action_scores = nn.Linear(width, len(self._actions))
        self.operand_query = nn.Linear(width, width + _TABLE_MARKS if has_lines else 2 * width)
        if not has_lines:
            self.operand_score, self.marks = nn.Linear(width, 1), nn.Embedding(_MARKS, width)

    @torch.no_grad()
    def add_actions(self, actions: Sequence[str]) -> None:
        """For training further a checkpoint that is older than they are."""
        inputs, scores = self.action_inputs, self.action_scores
        self._actions += actions
        inputs.weight = nn.Parameter(torch.cat([inputs.weight, inputs.weight.mean(0).expand(len(actions), -1)]))
        scores.weight = nn.Parameter(torch.cat([scores.weight, scores.weight.mean(0).expand(len(actions), -1)]))
        scores.bias = nn.Parameter(torch.cat([scores.bias, scores.bias.min().expand(len(actions))]))

    def encode_memory(self, states: Tensor, attention_mask: Tensor, operand_tokens: Tensor) -> Memory:
        rows = torch.arange(len(states), device=states.device).unsqueeze(1)
        operands, lines = states[rows, operand_tokens.clamp(min=0)], operand_tokens.new_zeros(*operand_tokens.shape, 2)
        return self.memory_of(states[:, 0], states, attention_mask.bool(), operands, operand_tokens >= 0, lines)

    def memory_of(
        self, start: Tensor, states: Tensor, is_token: Tensor, operands: Tensor, is_operand: Tensor, lines: Tensor
    ) -> Memory:
        inputs, keys = self.operands(operands).chunk(2, -1)
        tokens = self.keys_and_values(states).unflatten(-1, (2 * len(self.readings), _HEADS, -1)).permute(0, 2, 3, 1, 4)
        return Memory(self.start(start).tanh(), tokens, is_token, inputs, keys, is_operand, lines)

    def forward(self, memory: Memory, programs: Tensor) -> Tensor:
        """The log-probability of one program for each row. Negative choices are padding."""
        choices, states = programs.clamp(min=0), [self._first_state(memory, 1)]
        inputs = self._inputs(memory, choices).split(1, 1)
        for step in range(programs.shape[1] - 1):
            states.append(self._advance(states[-1], choices[:, step : step + 1], inputs[step]))
        scores = self._scores(memory, _State(*(torch.cat(parts, 1) for parts in zip(*states, strict=True))))
        return scores.gather(-1, choices.unsqueeze(-1)).squeeze(-1).masked_fill(programs < 0, 0).sum(-1)

    def search(self, memory: Memory, beams: int) -> list[list[tuple[list[int], float]]]:
        """Each row's likeliest whole programs, with their log-probabilities."""
        state = self._first_state(memory, beams)
        totals = memory.start.new_full(state.depth.shape, IMPOSSIBLE, dtype=torch.float32)
        totals[:, 0] = 0
        ended, history = torch.zeros_like(state.depth, dtype=torch.bool), state.depth.new_zeros((*totals.shape, 0))
        rows = torch.arange(len(totals), device=totals.device).unsqueeze(1)
        endings = history.new_tensor([self._actions.index(name) for name in _ENDINGS if name in self._actions])
        for _ in range(LONGEST_PROGRAM):
            scores = self._scores(memory, state).masked_fill(ended.unsqueeze(-1), IMPOSSIBLE)
            scores[..., endings[0]] = scores[..., endings[0]].masked_fill(ended, 0)
            totals, best = (totals.unsqueeze(-1) + scores).flatten(1).topk(beams)
            beam, choice = best // scores.shape[-1], best % scores.shape[-1]
            history = torch.cat([history[rows, beam], choice.unsqueeze(-1)], -1)
            ended = torch.isin(choice, endings)
            if (ended | (totals < totals[:, :1] - _NEGLIGIBLE)).all():
                break
            state = self._advance(_State(*(part[rows, beam] for part in state)), choice, self._inputs(memory, choice))
        # Without the negligible ones, a row's result does not depend on how long the others took.
        whole = ended & (totals >= totals[:, :1] - _NEGLIGIBLE)
        return [
            [(program, total) for program, total, is_whole in zip(*row, strict=True) if is_whole]
            for row in zip(history.tolist(), totals.tolist(), whole.tolist(), strict=True)
        ]

    def _first_state(self, memory: Memory, count: int) -> _State:
        depth = torch.zeros((len(memory.start), count), dtype=torch.long, device=memory.start.device)
        used = torch.zeros_like(memory.is_operand).unsqueeze(1).expand(-1, count, -1)
        return _State(memory.start.unsqueeze(1).expand(-1, count, -1), depth, used, depth - 1)

    def _inputs(self, memory: Memory, choices: Tensor) -> Tensor:
        slots, actions = choices - len(self._actions), choices.clamp(max=len(self._actions) - 1)
        rows = torch.arange(len(choices), device=choices.device).unsqueeze(1)
        pointed = memory.operand_inputs[rows, slots.clamp(min=0)]
        return torch.where((slots >= 0).unsqueeze(-1), pointed, self.action_inputs(actions))

    def _advance(self, state: _State, choice: Tensor, inputs: Tensor) -> _State:
        slot, action = choice - len(self._actions), choice.clamp(max=len(self._actions) - 1)
        hidden = self.cell(inputs.flatten(0, 1), state.hidden.flatten(0, 1)).view_as(inputs)
        growth = torch.where(slot >= 0, 1, choice.new_tensor([self._growth(name) for name in self._actions])[action])
        taken = slot.unsqueeze(-1) == torch.arange(state.used.shape[-1], device=slot.device)
        depth = (state.depth + growth).clamp(0, _DEEPEST_STACK)
        return _State(hidden, depth, state.used | taken, torch.where(slot >= 0, slot, state.last))

    def _scores(self, memory: Memory, state: _State) -> Tensor:
        states = state.hidden + self.depths(state.depth)
        for layer, attend in enumerate(self.readings):
            states = attend(states, memory.tokens[:, 2 * layer], memory.tokens[:, 2 * layer + 1], memory.is_token)
        follows = torch.arange(state.used.shape[-1], device=states.device) > state.last.unsqueeze(-1)
        marks = 2 * state.used + follows
        query = self.operand_query(states)
        if self._has_lines:
            operands = self._table_scores(memory, state.last, query, marks)
        else:
            keys = memory.operand_keys.unsqueeze(1) + self.marks(marks)
            added, multiplied = query.unsqueeze(2).chunk(2, -1)
            operands = self.operand_score(nn.functional.gelu(keys + added)).squeeze(-1)
            operands = operands + (keys * multiplied).sum(-1) / keys.shape[-1] ** 0.5

        bounds = state.depth.new_tensor([self._depths_for(name) for name in self._actions])
        depth = state.depth.unsqueeze(-1)
        allowed = (
            (bounds[:, 0] <= depth) & (depth <= bounds[:, 1]),
            memory.is_operand.unsqueeze(1) & (depth < _DEEPEST_STACK),
        )
        return masked_log_softmax(torch.cat([self.action_scores(states), operands], -1), torch.cat(allowed, -1))

    def _table_scores(self, memory: Memory, last: Tensor, query: Tensor, marks: Tensor) -> Tensor:
        """A plain product, since a table has too many items for a layer on each pair of a step and an item."""
        lines = memory.lines.gather(1, last.clamp(min=0).unsqueeze(-1).expand(-1, -1, 2)) * (last >= 0).unsqueeze(-1)
        shared = (memory.lines.unsqueeze(1) == lines.unsqueeze(2)) & (lines > 0).unsqueeze(2)
        by_item, by_mark = query.split([query.shape[-1] - _TABLE_MARKS, _TABLE_MARKS], -1)
        scores: Tensor = by_item @ memory.operand_keys.mT / by_item.shape[-1] ** 0.5
        return scores + torch.gather(by_mark, -1, marks + 4 * shared[..., 0] + 8 * shared[..., 1])

    def _growth(self, action: str) -> int:
        return 0 if action in _ENDINGS else 1 - self._arities.get(action, 0)

    def _depths_for(self, action: str) -> Sequence[int]:
        """The least and the most that the stack may hold when the action is taken."""
        if action in _ENDINGS:
            return [int(action == END)] * 2
        taken = self._arities.get(action, 0)
        return taken, _DEEPEST_STACK - (not taken)

    def choices_of(self, program: Program) -> list[int]:
        """A program as labels."""
        whole = program if program[0] in _ENDINGS else (*program, END)
        return [len(self._actions) + step if isinstance(step, int) else self._actions.index(step) for step in whole]

    def program_of(self, choices: Sequence[int]) -> Program:
        fixed = len(self._actions)
        program = (self._actions[choice] if choice < fixed else choice - fixed for choice in choices)
        return tuple(action for action in program if action != END)

    def log_likelihoods(self, memory: Memory, labels: Tensor) -> Tensor:
        """Of each of each row's programs: `(rows, programs)`."""
        rows, ranks = (labels[..., 0] >= 0).nonzero(as_tuple=True)
        log_probs = self(memory.select(rows), labels[rows, ranks])
        by_row: Tensor = log_probs.new_full(labels.shape[:2], IMPOSSIBLE).index_put((rows, ranks), log_probs)
        return by_row
