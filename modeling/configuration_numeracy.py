"""Configurations: a stock one, plus how the model reads numbers."""

from typing import Any, ClassVar

from transformers import BartConfig, BertConfig, GPT2Config, LlamaConfig, PreTrainedConfig, RobertaConfig, T5Config

from .calculator_programs import ACTIONS, CONSTANTS
from .errors import NumeracyError, check_format_version, suggest
from .text_literals import separators_for
from .tokenization_formats import number_format_named

# 2 added the calculation decoder, coupled positions, `answer_powers`, and the calculator's table reader, roots and
# medians. Any other model is still saved as 1, so that the first release opens it.
FORMAT_VERSION = 2
CALCULATION = "calculation"


class NumeracyConfig(PreTrainedConfig):
    """The settings that all architectures share."""

    _auto_class = "AutoConfig"

    numeracy_format_version: int = 1
    stock_checkpoint: str | None = None  # Its Hub id, for the card and the licence.
    stock_licence: str | list[str] | None = None  # As the card of a stock checkpoint in a folder gave it.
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
        number_format_named(self.number_format)
        for name in ("integer_places", "decimal_places"):
            if not isinstance(getattr(self, name), int) or getattr(self, name) < 1:
                raise NumeracyError(f"{name} must be a whole number from 1 up, not {getattr(self, name)!r}.")
        super().__post_init__(**kwargs)

    def needs_format(self, version: int) -> None:
        if self.numeracy_format_version in range(1, version):  # Any other is left to be refused.
            self.numeracy_format_version = version


class DecoderConfig(NumeracyConfig):
    """The settings of a model that has several ways to produce a number."""

    decoders: ClassVar[tuple[str, ...]] = ()

    # By default the first of `decoders`. Transformers keeps the plain name for a nested config.
    number_decoder: str | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        self.number_decoder = self.number_decoder or self.decoders[0]
        if self.number_decoder not in self.decoders:
            advice = suggest(self.number_decoder, self.decoders)
            raise NumeracyError(f"{self.model_type} has no decoder {self.number_decoder!r}. {advice}")
        super().__post_init__(**kwargs)


class CalculatingConfig(DecoderConfig):
    """The settings of a model whose calculations are evaluated exactly."""

    rounding_decimals: int | None = None  # In place of the default rounding.
    # Confidence is sigmoid(slope * log-odds + shift), and below the threshold the model abstains.
    confidence_slope: float = 1.0
    confidence_shift: float = 0.0
    confidence_threshold: float = 0.5


class Seq2SeqConfig(CalculatingConfig):
    """The settings of BART and T5. All of them are for the calculation decoder."""

    decoders: ClassVar[tuple[str, ...]] = ("digits", CALCULATION)

    constrained: bool = True  # Off only to measure what the constraint is worth.
    constants: list[str] | None = None  # The operands that need not be in the input.
    expects_context: bool = True  # Whether a problem that comes as one text is split into question and context.
    token_text_bytes: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.number_decoder == CALCULATION:
            self.constants = list(CONSTANTS) if self.constants is None else self.constants
            self.needs_format(2)
        super().__post_init__(**kwargs)


class NumeracyBartConfig(Seq2SeqConfig, BartConfig):
    model_type = "numeracy-bart"


class NumeracyT5Config(Seq2SeqConfig, T5Config):
    model_type = "numeracy-t5"

    # Flan-T5 has its own output head. T5Config cannot say so: it forces tie_word_embeddings on.
    separate_head: bool = False


class CausalConfig(NumeracyConfig):
    """The settings of a decoder-only model."""

    def __post_init__(self, **kwargs: Any) -> None:
        if number_format_named(self.number_format).write:
            raise NumeracyError(
                f"A causal model reads what it has written, so it cannot take {self.number_format!r}, which rewrites "
                "inputs only. Use character or subword."
            )
        super().__post_init__(**kwargs)


class NumeracyGPT2Config(CausalConfig, GPT2Config):
    model_type = "numeracy-gpt2"


class NumeracyLlamaConfig(CausalConfig, LlamaConfig):
    model_type = "numeracy-llama"


class ReaderConfig(DecoderConfig):
    """The settings of a model that reads a question and a passage as a pair, and has several kinds of answer."""

    # The smallest and the largest power of ten that a regression head's units stand for. Training sets them.
    answer_powers: list[float] | None = None
    answer_scale: float = 1.0  # Without them, the head's output is multiplied by this.
    answer_decimals: int = 2  # A predicted value is rounded to this many.
    number_pieces: dict[str, str] | None = None
    start_token_id: int = 0
    separator_token_id: int = 2


class GenBertConfig(ReaderConfig, BertConfig):
    model_type = "numeracy-genbert"
    decoders: ClassVar[tuple[str, ...]] = ("digits", "places", "regression", "log_value")

    is_encoder_decoder: bool = True
    # In training, start each input at a random position, so that short examples teach every position.
    position_shift: bool = False
    # In training, raise all of an example's places by one random amount, so that short numbers teach every place.
    place_offset: bool = False
    # A number takes one position, however long it is. Only their places then order its digits.
    coupled_positions: bool = False
    masked_lm_weight: float = 0.5
    mask_token_id: int | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        self.check_settings()
        super().__post_init__(**kwargs)

    def check_settings(self) -> None:
        if self.number_decoder == "places" and not self.digit_places:
            raise NumeracyError("The places decoder shares the encoder's place embeddings. Turn digit_places on.")
        if (self.place_offset or self.coupled_positions) and self.number_decoder != "places":
            raise NumeracyError("place_offset and coupled_positions need the places decoder. Set decoder=places.")
        if self.coupled_positions:
            self.needs_format(2)


class NumNetConfig(ReaderConfig, RobertaConfig):
    model_type = "numeracy-numnet"
    decoders: ClassVar[tuple[str, ...]] = ("regression", "log_value", "signs")

    graph_steps: int = 3


class CalculatorConfig(ReaderConfig, CalculatingConfig, BertConfig):
    model_type = "numeracy-calculator"
    decoders: ClassVar[tuple[str, ...]] = ("program",)

    number_format: str = "subword"
    digit_places: bool = False
    actions: list[str] | None = None
    decoder_width: int = 256
    decoder_layers: int = 2
    word_dropout: float = 0.02
    trait_weight: float = 0.2
    table_actions: list[str] | None = None  # None where there is no table reader.
    table_width: int = 128
    table_layers: int = 3
    table_word_dropout: float = 0.1
    table_confidence_slope: float = 1.0
    table_confidence_shift: float = 0.0
    mask_token_id: int | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        self.actions = self.actions or list(ACTIONS)
        if "root" in self.actions:
            self.needs_format(2)
        super().__post_init__(**kwargs)
