"""BART with digit-aware position embeddings."""

from transformers import BartForConditionalGeneration
from transformers.models.bart.modeling_bart import BartEncoder

from .configuration_numeracy import NumeracyBartConfig
from .digit_places import DigitPlaceEncoder
from .remote_code import NumeracyModel


class NumeracyBartEncoder(DigitPlaceEncoder, BartEncoder):
    config: NumeracyBartConfig


class NumeracyBart(NumeracyModel, BartForConditionalGeneration):
    config: NumeracyBartConfig

    def __init__(self, config: NumeracyBartConfig) -> None:
        super().__init__(config)
        if config.digit_places:
            self.model.encoder = NumeracyBartEncoder(config)
            self.post_init()
