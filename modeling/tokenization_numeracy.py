"""The tokenizer of every numeracy checkpoint."""

from typing import Any

from transformers import TokenizersBackend

from .errors import NumeracyError, check_format_version, suggest
from .tokenizer_backends import rewrite_backend

FORMAT_VERSION = 1
# `subword` keeps the stock pieces, and is the baseline that the other formats are measured against.
NUMBER_FORMATS = ("character", "subword")


class NumeracyTokenizer(TokenizersBackend):
    """A fast tokenizer whose handling of numbers lives in `tokenizer.json`.

    It must not define `__init__`: transformers rebuilds the backend of a class that does, and so
    silently drops the digit splitting on load.
    """

    _auto_class = "AutoTokenizer"

    @classmethod
    def from_stock(cls, stock: Any, *, number_format: str = "character") -> "NumeracyTokenizer":
        """Convert a stock fast tokenizer, which is left as it was."""
        if number_format not in NUMBER_FORMATS:
            raise NumeracyError(f"Unknown number format {number_format!r}. {suggest(number_format, NUMBER_FORMATS)}")
        backend = getattr(stock, "backend_tokenizer", None)
        if backend is None:
            raise NumeracyError(
                f"{type(stock).__name__} is not a fast tokenizer. Use a checkpoint that has a tokenizer.json."
            )
        return cls(
            tokenizer_object=rewrite_backend(backend, split_digits=number_format != "subword"),
            number_format=number_format,
            numeracy_format_version=FORMAT_VERSION,
            model_max_length=stock.model_max_length,
            model_input_names=list(stock.model_input_names),
            padding_side=stock.padding_side,
            truncation_side=stock.truncation_side,
            add_prefix_space=getattr(stock, "add_prefix_space", False),
            clean_up_tokenization_spaces=False,  # It would turn `is .5` into `is.5`.
            extra_special_tokens=list(stock.extra_special_tokens),
            **stock.special_tokens_map,
        )

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> Any:
        # The one hook that sees the saved settings, given that there is no __init__.
        if "numeracy_format_version" not in kwargs:
            raise NumeracyError("This is not a numeracy tokenizer. Convert it with numeracy.retrofit.")
        check_format_version(kwargs["numeracy_format_version"], FORMAT_VERSION, "This tokenizer")
        return super().convert_to_native_format(trust_remote_code, **kwargs)
