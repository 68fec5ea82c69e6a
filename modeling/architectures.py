"""The table of architectures, how each is made of a stock model, and their registration with the AutoClasses."""

from dataclasses import dataclass
from typing import Any, ClassVar

import transformers
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    GenerationConfig,
)

from .configuration_numeracy import (
    CALCULATION,
    CalculatorConfig,
    GenBertConfig,
    NumeracyBartConfig,
    NumeracyGPT2Config,
    NumeracyLlamaConfig,
    NumeracyT5Config,
    NumNetConfig,
)
from .errors import NumeracyError
from .modeling_calculator import Calculator
from .modeling_genbert import GenBert
from .modeling_numeracy_bart import NumeracyBart
from .modeling_numeracy_gpt2 import NumeracyGPT2
from .modeling_numeracy_llama import NumeracyLlama
from .modeling_numeracy_t5 import NumeracyT5
from .modeling_numnet import NumNet
from .modeling_retrofit import Retrofit, RetrofitConfig
from .tokenization_numbers import find_number_pieces
from .tokenization_numeracy import NumeracyTokenizer

CALCULATION_TOKENS = 256  # Room for a few operands of the greatest length.
_GENERATION_TOKEN_IDS = (
    "bos_token_id",
    "eos_token_id",
    "pad_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
)


@dataclass(frozen=True)
class Architecture:
    """One of our models, and the hooks by which `retrofit` makes it of a stock one."""

    stock_type: str
    config_class: Any
    model_class: Any
    dropout_settings: tuple[str, ...]

    stock_class: ClassVar[Any] = AutoModelForSeq2SeqLM
    new_weights: ClassVar[tuple[str, ...]] = ()  # How the names start of those that a stock checkpoint may lack.
    reads_pairs: ClassVar[bool] = False
    changeable_settings: ClassVar[tuple[str, ...]] = ()  # Those that no weight depends on.

    def settings(self, wanted: dict[str, Any]) -> dict[str, Any]:
        """The config's settings for the arguments of `retrofit`."""
        return wanted

    def settings_from(self, stock: Any, tokenizer: Any) -> dict[str, Any]:
        """Further ones, which follow from the stock model."""
        return {}

    def set_dropout(self, config: Any, rate: float) -> None:
        config.update(dict.fromkeys(self.dropout_settings, rate))

    def finish(self, model: Any, stock: Any, tokenizer: Any) -> None:
        # Only the token ids carry over: BART's ban on repeated trigrams would make 1000000 impossible to write.
        token_ids = {key: getattr(stock.generation_config, key) for key in _GENERATION_TOKEN_IDS}
        if token_ids["pad_token_id"] is None:
            token_ids["pad_token_id"] = tokenizer.pad_token_id
        model.generation_config = GenerationConfig(max_new_tokens=64, **token_ids)


class _EncoderDecoder(Architecture):
    def finish(self, model: Any, stock: Any, tokenizer: Any) -> None:
        super().finish(model, stock, tokenizer)
        if model.config.number_decoder == CALCULATION:
            model.store_vocabulary(tokenizer)
            model.generation_config.max_new_tokens = CALCULATION_TOKENS


class _T5(_EncoderDecoder):
    def settings_from(self, stock: Any, tokenizer: Any) -> dict[str, Any]:
        return {"separate_head": stock.get_output_embeddings().weight is not stock.get_input_embeddings().weight}


class _DigitsOnly(Architecture):
    called: ClassVar[str]

    def settings(self, wanted: dict[str, Any]) -> dict[str, Any]:
        if (decoder := wanted.get("number_decoder", "digits")) != "digits":
            raise NumeracyError(f"{self.called} can only write digits. Leave out the decoder {decoder!r}.")
        return {name: value for name, value in wanted.items() if name != "number_decoder"}


class _Causal(_DigitsOnly):
    stock_class = AutoModelForCausalLM
    called = "A causal model"


class _Reader(Architecture):
    """An encoder that gains heads for its answers."""

    stock_class = AutoModelForMaskedLM
    new_weights = ("cls.", "lm_head.")
    reads_pairs = True

    def settings_from(self, stock: Any, tokenizer: Any) -> dict[str, Any]:
        return {
            "is_encoder_decoder": self.config_class.is_encoder_decoder,
            "number_pieces": find_number_pieces(tokenizer),
            "start_token_id": tokenizer.cls_token_id,
            "separator_token_id": tokenizer.sep_token_id,
            "mask_token_id": tokenizer.mask_token_id,
            "pad_token_id": tokenizer.pad_token_id,
        }

    def finish(self, model: Any, stock: Any, tokenizer: Any) -> None:
        model.generation_config = GenerationConfig(
            max_new_tokens=20,  # As in GenBERT.
            decoder_start_token_id=tokenizer.cls_token_id,
            eos_token_id=tokenizer.sep_token_id,
            pad_token_id=tokenizer.pad_token_id,
        )


class _Calculator(_Reader):
    changeable_settings = ("locale",)

    def settings(self, wanted: dict[str, Any]) -> dict[str, Any]:
        if (name := wanted["number_format"]) not in ("character", "subword"):
            raise NumeracyError(f"The calculator sees no digits, so the format {name!r} is of no use to it.")
        return wanted | {"number_format": "subword", "digit_places": False}


class _AnyFamily(_DigitsOnly):
    called = "This family"

    def set_dropout(self, config: Any, rate: float) -> None:
        for each in filter(None, (config, *(getattr(config, name) for name in config.sub_configs))):
            rates = [name for name, value in vars(each).items() if isinstance(value, float)]
            each.update({name: rate for name in rates if "dropout" in name or "pdrop" in name})

    def finish(self, model: Any, stock: Any, tokenizer: Any) -> None:
        if model.can_generate():  # With a token for each digit, a ban on repeats would rule out 1000000.
            model.generation_config.update(no_repeat_ngram_size=None, repetition_penalty=None, min_length=None)


_BART_DROPOUT = ("dropout", "attention_dropout", "activation_dropout")
_BERT_DROPOUT = ("hidden_dropout_prob", "attention_probs_dropout_prob")
ARCHITECTURES = {
    "bart": _EncoderDecoder("bart", NumeracyBartConfig, NumeracyBart, _BART_DROPOUT),
    "t5": _T5("t5", NumeracyT5Config, NumeracyT5, ("dropout_rate",)),
    "genbert": _Reader("bert", GenBertConfig, GenBert, _BERT_DROPOUT),
    "numnet": _Reader("roberta", NumNetConfig, NumNet, _BERT_DROPOUT),
    "calculator": _Calculator("bert", CalculatorConfig, Calculator, _BERT_DROPOUT),
    "gpt2": _Causal("gpt2", NumeracyGPT2Config, NumeracyGPT2, ("embd_pdrop", "resid_pdrop", "attn_pdrop")),
    "llama": _Causal("llama", NumeracyLlamaConfig, NumeracyLlama, ("attention_dropout",)),
}
ANY_FAMILY = _AnyFamily("", RetrofitConfig, Retrofit, ())
BY_MODEL_TYPE = {each.config_class.model_type: each for each in (*ARCHITECTURES.values(), ANY_FAMILY)}


def architecture_of(config: Any) -> Architecture:
    """Of a loaded model. Its config may be of a checkpoint's own code."""
    return ANY_FAMILY if hasattr(config, "stock_type") else BY_MODEL_TYPE[config.model_type]


def kind_of(model: Any) -> dict[str, Any]:
    """What a card's snippet depends on."""
    config, reads_pairs = model.config, architecture_of(model.config).reads_pairs
    is_text_only = not (reads_pairs or config.is_encoder_decoder)
    return {
        "model_type": config.model_type,
        "reads_pairs": reads_pairs,
        "is_causal": is_text_only and model.can_generate(),
        "is_encoder": is_text_only and not model.can_generate(),
    }


def register() -> None:
    """Register numeracy's classes with the AutoClasses, so that its checkpoints load without remote code."""
    AutoConfig.register(RetrofitConfig.model_type, RetrofitConfig, exist_ok=True)
    AutoTokenizer.register(RetrofitConfig, tokenizer_class=NumeracyTokenizer, exist_ok=True)
    for architecture in ARCHITECTURES.values():
        AutoConfig.register(architecture.config_class.model_type, architecture.config_class, exist_ok=True)
        AutoModel.register(architecture.config_class, architecture.model_class, exist_ok=True)
        head_class = getattr(transformers, architecture.model_class.head_class)
        head_class.register(architecture.config_class, architecture.model_class, exist_ok=True)
        AutoTokenizer.register(architecture.config_class, tokenizer_class=NumeracyTokenizer, exist_ok=True)
