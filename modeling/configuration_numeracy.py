"""Configurations: a stock one, plus how the model reads numbers."""

from typing import Any

from transformers import BartConfig, PreTrainedConfig, T5Config

from .errors import NumeracyError, check_format_version
from .locales import separators_for

FORMAT_VERSION = 1


class NumeracyConfig(PreTrainedConfig):
    """The settings that all architectures share."""

    _auto_class = "AutoConfig"

    numeracy_format_version: int = FORMAT_VERSION
    number_format: str = "character"
    locale: str = "en"
    digit_places: bool = True
    integer_places: int = 12
    decimal_places: int = 6
    # Multiplies the place vectors. T5's embeddings are hundreds of times larger than BART's, and a table
    # that starts at zero would otherwise stay negligible beside them.
    place_scale: float = 1.0
    # Token ids by role. They live here because from_pretrained leaves unsaved buffers uninitialised.
    place_tokens: dict[str, list[int]] | None = None
    # The limits that the model was trained with, so that scoring uses the same ones.
    max_input_tokens: int | None = None
    max_target_tokens: int | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.numeracy_format_version, FORMAT_VERSION, "This checkpoint")
        separators_for(self.locale)
        for name in ("integer_places", "decimal_places"):
            if not isinstance(getattr(self, name), int) or getattr(self, name) < 1:
                raise NumeracyError(f"{name} must be a whole number from 1 up, not {getattr(self, name)!r}.")
        super().__post_init__(**kwargs)


class NumeracyBartConfig(NumeracyConfig, BartConfig):
    model_type = "numeracy-bart"


class NumeracyT5Config(NumeracyConfig, T5Config):
    model_type = "numeracy-t5"

    # Flan-T5 has its own output head. T5Config cannot say so: it forces tie_word_embeddings on.
    separate_head: bool = False
