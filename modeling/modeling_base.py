"""What every numeracy model needs in order to be saved, loaded and trained by stock tools."""

from typing import TYPE_CHECKING, Any

import torch

from .errors import NumeracyError

if TYPE_CHECKING:
    # Saving copies every module that is named like this. Really importing it would cost seconds.
    from .pipeline_numeric_qa import NumericQaPipeline  # noqa: F401

PIPELINES = {"numeric-qa": {"impl": "pipeline_numeric_qa.NumericQaPipeline", "pt": ["AutoModel"], "type": "text"}}


def on_device(values: Any, device: torch.device, dtype: torch.dtype | None = None) -> torch.Tensor:
    """Unlike `torch.tensor(values, device=...)`, this does not wait for all that a GPU has queued."""
    return torch.tensor(values, dtype=dtype, device="cpu").to(device, non_blocking=device.type == "cuda")


class WatchesAdapters:
    """Mixin for a whole model. It tells its place table of a PEFT adapter, which freezes all that it does not name."""

    def train(self: Any, mode: bool = True) -> Any:
        if mode and hasattr(self, "peft_config"):
            for part in self.modules():
                if "digit_places" in part._modules:
                    part.has_adapter = True
        return super().train(mode)  # type: ignore[misc]


class NumeracyModel(WatchesAdapters):
    """Mixin that makes a model save itself as remote code and train correctly."""

    _auto_class: Any = "AutoModel"
    head_class = "AutoModelForSeq2SeqLM"  # The other auto class that loads it.
    # The stock forward takes **kwargs but ignores num_items_in_batch. Unless told so, Trainer would leave
    # the loss unscaled under gradient accumulation and across processes.
    accepts_loss_kwargs = False

    def __init__(self, config: Any) -> None:
        if config.digit_places and config.place_tokens is None:
            raise NumeracyError(
                "This config does not say which tokens are digits. Make the model with numeracy.retrofit."
            )
        # Saving records only one auto class, and the model has to load through both.
        reference = f"{type(self).__module__.rpartition('.')[2]}.{type(self).__name__}"
        references = dict.fromkeys(("AutoModel", self.head_class), reference)
        config.auto_map = {**(getattr(config, "auto_map", None) or {}), **references}
        config.custom_pipelines = {task: dict(entry) for task, entry in PIPELINES.items()}
        super().__init__(config)  # type: ignore[call-arg]
