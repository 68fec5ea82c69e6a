"""The table of architectures, and their registration with the AutoClasses."""

from typing import Any, NamedTuple

from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from .configuration_numeracy import (
    CalculatorConfig,
    CausalConfig,
    GenBertConfig,
    NumeracyBartConfig,
    NumeracyGPT2Config,
    NumeracyLlamaConfig,
    NumeracyT5Config,
    NumNetConfig,
    ReaderConfig,
)
from .modeling_calculator import Calculator
from .modeling_genbert import GenBert
from .modeling_numeracy_bart import NumeracyBart
from .modeling_numeracy_gpt2 import NumeracyGPT2
from .modeling_numeracy_llama import NumeracyLlama
from .modeling_numeracy_t5 import NumeracyT5
from .modeling_numnet import NumNet
from .tokenization_numeracy import NumeracyTokenizer


class Architecture(NamedTuple):
    stock_type: str
    config_class: Any
    model_class: Any
    dropout_settings: tuple[str, ...]

    @property
    def is_reader(self) -> bool:
        """Whether it adds answer heads to an encoder, rather than adapting an encoder-decoder."""
        return issubclass(self.config_class, ReaderConfig)

    @property
    def is_causal(self) -> bool:
        return issubclass(self.config_class, CausalConfig)


_BERT_DROPOUT = ("hidden_dropout_prob", "attention_probs_dropout_prob")
ARCHITECTURES = {
    "bart": Architecture(
        "bart", NumeracyBartConfig, NumeracyBart, ("dropout", "attention_dropout", "activation_dropout")
    ),
    "t5": Architecture("t5", NumeracyT5Config, NumeracyT5, ("dropout_rate",)),
    "genbert": Architecture("bert", GenBertConfig, GenBert, _BERT_DROPOUT),
    "numnet": Architecture("roberta", NumNetConfig, NumNet, _BERT_DROPOUT),
    "calculator": Architecture("bert", CalculatorConfig, Calculator, _BERT_DROPOUT),
    "gpt2": Architecture("gpt2", NumeracyGPT2Config, NumeracyGPT2, ("embd_pdrop", "resid_pdrop", "attn_pdrop")),
    "llama": Architecture("llama", NumeracyLlamaConfig, NumeracyLlama, ("attention_dropout",)),
}
BY_MODEL_TYPE = {architecture.config_class.model_type: architecture for architecture in ARCHITECTURES.values()}


def register() -> None:
    """Register numeracy's classes with the AutoClasses, so that its checkpoints load without remote code."""
    for model_type, architecture in BY_MODEL_TYPE.items():
        AutoConfig.register(model_type, architecture.config_class, exist_ok=True)
        AutoModel.register(architecture.config_class, architecture.model_class, exist_ok=True)
        head_class = AutoModelForCausalLM if architecture.is_causal else AutoModelForSeq2SeqLM
        head_class.register(architecture.config_class, architecture.model_class, exist_ok=True)
        AutoTokenizer.register(architecture.config_class, tokenizer_class=NumeracyTokenizer, exist_ok=True)
