"""Number Token Loss (Zausinger et al., 2025): a wrong digit costs more the further it is from the right one."""

from collections.abc import Mapping

from torch import Tensor


def number_token_loss(logits: Tensor, targets: Tensor, pieces: Mapping[str, str]) -> Tensor:
    """The expected distance from each target digit, summed over an answer, and averaged over answers."""
    digits = {int(index): int(text) for index, text in pieces.items() if text.strip() in tuple("0123456789")}
    ids, values = targets.new_tensor(list(digits)), targets.new_tensor(list(digits.values()))
    is_target = targets.unsqueeze(-1) == ids
    distances = (values - (is_target * values).sum(-1, keepdim=True)).abs()
    expected = (logits[..., ids].float().softmax(-1) * distances).sum(-1)
    return (expected * is_target.any(-1)).sum(-1).mean()
