"""The tokenizer of every numeracy checkpoint."""

from typing import Any

from transformers import BatchEncoding, TokenizersBackend

from .errors import NumeracyError, check_format_version
from .text_literals import Separators, separators_for, with_ascii_digits
from .tokenization_backends import rewrite_backend
from .tokenization_formats import NumberFormat, number_format_named, rewrite_numbers, truncate, write_characters

FORMAT_VERSION = 1


class NumeracyTokenizer(TokenizersBackend):
    """A fast tokenizer for one number format.

    The character and sub-word formats live wholly in `tokenizer.json`. The others rewrite the tokens of
    inputs, and leave a `text_target` in plain digits.

    It must not define `__init__`: transformers rebuilds the backend of a class that does, and so
    silently drops the digit splitting on load.
    """

    _auto_class = "AutoTokenizer"
    _encoding_targets = False

    @classmethod
    def from_stock(
        cls, stock: Any, *, number_format: str = "character", locale: str = "en", for_reader: bool = False
    ) -> "NumeracyTokenizer":
        """Convert a stock fast tokenizer, which is left as it was.

        `for_reader` is for GenBERT and NumNet, which take a question and a passage as a pair, and answer in
        single digits even when they read sub-words.
        """
        chosen = number_format_named(number_format)
        backend = getattr(stock, "backend_tokenizer", None)
        if backend is None:
            raise NumeracyError(
                f"{type(stock).__name__} is not a fast tokenizer. Use a checkpoint that has a tokenizer.json."
            )
        return cls(
            tokenizer_object=rewrite_backend(
                backend, split_digits=chosen.splits_digits, thousands=separators_for(locale).thousands
            ),
            number_format=number_format,
            locale=locale,
            for_reader=for_reader,
            numeracy_format_version=FORMAT_VERSION,
            model_max_length=stock.model_max_length,
            model_input_names=list(stock.model_input_names),
            padding_side=stock.padding_side,
            truncation_side=stock.truncation_side,
            add_prefix_space=getattr(stock, "add_prefix_space", False),
            clean_up_tokenization_spaces=False,  # It would turn `is .5` into `is.5`.
            extra_special_tokens=[*stock.extra_special_tokens, *chosen.markers],
            chat_template=stock.chat_template,
            # GPT-2 and Llama have no padding token, and could not be batched.
            **{"pad_token": stock.eos_token} | stock.special_tokens_map,
        )

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> Any:
        # The one hook that sees the saved settings, given that there is no __init__.
        if "numeracy_format_version" not in kwargs:
            raise NumeracyError("This is not a numeracy tokenizer. Convert it with numeracy.retrofit.")
        check_format_version(kwargs["numeracy_format_version"], FORMAT_VERSION, "This tokenizer")
        return super().convert_to_native_format(trust_remote_code, **kwargs)

    @property
    def is_for_reader(self) -> bool:
        return bool(self.init_kwargs.get("for_reader"))

    @property
    def marker_ids(self) -> list[int]:
        """The tokens that the format puts among a number's characters."""
        backend: Any = self.backend_tokenizer
        return [backend.token_to_id(marker) for marker in self._format.markers]

    @property
    def _format(self) -> NumberFormat:
        return number_format_named(self.init_kwargs["number_format"])

    @property
    def _separators(self) -> Separators:
        return separators_for(self.init_kwargs.get("locale", "en"))

    def _switch_to_input_mode(self) -> None:
        self._encoding_targets = False

    def _switch_to_target_mode(self) -> None:
        self._encoding_targets = True

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **kwargs: Any
    ) -> list[str]:
        ids = self._encode_plus(text, pair, add_special_tokens=add_special_tokens, **kwargs)["input_ids"]
        return list(self.convert_ids_to_tokens(ids))

    def _encode_plus(self, text: Any, text_pair: Any = None, **options: Any) -> BatchEncoding:  # type: ignore[override]
        text, text_pair = self._with_ascii_digits(text), self._with_ascii_digits(text_pair)
        write = self._format.write
        if self._encoding_targets:
            needs_splitting = self.is_for_reader and not self._format.splits_digits
            write = write_characters if needs_splitting else None
        if write is None:
            return super()._encode_plus(text, text_pair, **options)
        if unsupported := [name for name in ("is_split_into_words", "return_overflowing_tokens") if options.get(name)]:
            raise NumeracyError(f"This number format does not support {unsupported[0]}. Use the character format.")

        whole = super()._encode_plus(
            text, text_pair, add_special_tokens=options.get("add_special_tokens", True), verbose=False
        )
        is_batch = not isinstance(text, str)
        if not is_batch:
            items: Any = [(text, text_pair) if text_pair else text]
        else:
            items = text if text_pair is None else zip(text, text_pair, strict=True)
        rows = [
            rewrite_numbers(
                encoding,
                [item] if isinstance(item, str) else item,
                self.backend_tokenizer,
                write,
                self._separators,
                aligns=self._format.aligns,
            )
            for encoding, item in zip(whole.encodings or [], items, strict=True)
        ]
        strategy = getattr(options.get("truncation_strategy"), "value", "do_not_truncate")
        if strategy != "do_not_truncate":
            rows = [truncate(row, options["max_length"], strategy, self.truncation_side) for row in rows]
        fields = self._padded_fields(rows, options)
        if not is_batch and options.get("return_tensors") is None:
            fields = {name: values[0] for name, values in fields.items()}
        return BatchEncoding(fields, tensor_type=options.get("return_tensors"))

    def _with_ascii_digits(self, texts: Any) -> Any:
        """T5 has no tokens for the digits of other scripts, and only ASCII digits have places."""
        if isinstance(texts, list | tuple):
            return type(texts)(map(self._with_ascii_digits, texts))
        return with_ascii_digits(texts, self._separators) if isinstance(texts, str) and not texts.isascii() else texts

    def _padded_fields(self, rows: list[Any], options: dict[str, Any]) -> dict[str, Any]:
        fields = {"input_ids": [[token.id for token in row] for row in rows]}
        wants_types = options.get("return_token_type_ids")
        if wants_types or (wants_types is None and "token_type_ids" in self.model_input_names):
            fields["token_type_ids"] = [[token.type_id for token in row] for row in rows]
        if options.get("return_special_tokens_mask"):
            fields["special_tokens_mask"] = [[int(token.sequence is None) for token in row] for row in rows]
        side = options.get("padding_side") or self.padding_side
        padded = dict(
            self.pad(
                fields,
                padding=options.get("padding_strategy", False),
                max_length=options.get("max_length"),
                pad_to_multiple_of=options.get("pad_to_multiple_of"),
                padding_side=side,
                return_attention_mask=options.get("return_attention_mask"),
                verbose=False,
            )
        )
        if options.get("return_offsets_mapping"):
            padded["offset_mapping"] = []
            for row, ids in zip(rows, padded["input_ids"], strict=True):
                offsets, filler = [token.offsets for token in row], [(0, 0)] * (len(ids) - len(row))
                padded["offset_mapping"].append(offsets + filler if side == "right" else filler + offsets)
        if options.get("return_length"):
            padded["length"] = [len(ids) for ids in padded["input_ids"]]
        return padded

    def _decode(self, token_ids: Any, *args: Any, as_target: bool = False, **kwargs: Any) -> str:
        """`decode(..., as_target=True)` is for an answer, which was never padded or put in scientific notation."""
        chosen = self._format
        if chosen.markers and isinstance(token_ids, list):
            markers = set(self.marker_ids)
            token_ids = [index for index in token_ids if index not in markers]
        text = super()._decode(token_ids, *args, **kwargs)
        return chosen.restore(text, self._separators.decimal) if chosen.restore and not as_target else text
