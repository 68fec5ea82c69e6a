"""GenBERT (Geva et al., 2020): one BERT as encoder and decoder, which either writes an answer or points at it."""

from decimal import Decimal
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers import BertModel, BertPreTrainedModel, GenerationMixin, initialization
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput
from transformers.models.bert.modeling_bert import BertOnlyMLMHead, BertPredictionHeadTransform

from .configuration_numeracy import GenBertConfig
from .modeling_base import NumeracyModel, on_device
from .modeling_genbert_decoder import PlaceOrder, decode
from .modeling_heads import (
    IMPOSSIBLE,
    NO_SPAN,
    Answers,
    AttentionPool,
    Segments,
    SpanHeads,
    SpanScores,
    ValueHead,
    assemble_answers,
    marginal_loss,
    states_at,
)
from .places_encoder import NOT_A_DIGIT, DigitPlaceEncoder, continues_number
from .tokenization_numbers import TokenNumbers

_POINT = 1  # The answer type after writing, which is 0.
_NO_LABEL = -100


class GenBertEncoder(DigitPlaceEncoder, BertModel):
    config: GenBertConfig


class GenBert(NumeracyModel, BertPreTrainedModel, GenerationMixin):
    """Takes `tokenizer(question, passage)`. Its answers start with [CLS] and end with [SEP]."""

    config: GenBertConfig
    _tied_weights_keys: ClassVar[dict[str, str]] = {  # type: ignore[misc]
        "cls.predictions.decoder.weight": "bert.embeddings.word_embeddings.weight",
        "cls.predictions.decoder.bias": "cls.predictions.bias",
    }

    def __init__(self, config: GenBertConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.bert = (GenBertEncoder if config.digit_places else BertModel)(config, add_pooling_layer=False)
        self.cls = BertOnlyMLMHead(config)
        self.encoder_ffnn = BertPredictionHeadTransform(config)
        self.decoder_ffnn = BertPredictionHeadTransform(config)
        # An embedding, so that it is resized and saved like one. The output weights are the word embeddings.
        self.generator_bias = nn.Embedding(config.vocab_size, 1)
        self.answer_type = nn.Linear(width, 2)
        self.passage_pool, self.question_pool = AttentionPool(width), AttentionPool(width)
        self.span_source = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 2))
        self.span_heads = SpanHeads(width)
        self.value_head = None if config.number_decoder in ("digits", "places") else ValueHead(width, config)
        self._numbers = TokenNumbers(config.number_pieces or {}, config.locale)
        self._order = PlaceOrder(self._numbers, config.answer_decimals) if config.number_decoder == "places" else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        # A tie goes to writing, so a model that was never shown a span never points.
        if module is self.answer_type or module is self.generator_bias:
            initialization.zeros_(module.weight)

    def get_output_embeddings(self) -> nn.Linear:
        return self.cls.predictions.decoder

    def set_output_embeddings(self, new_embeddings: nn.Linear) -> None:
        self.cls.predictions.decoder, self.cls.predictions.bias = new_embeddings, new_embeddings.bias
        grown = new_embeddings.out_features - self.generator_bias.num_embeddings
        bias = nn.functional.pad(self.generator_bias.weight.detach(), (0, 0, 0, grown))
        self.generator_bias = nn.Embedding.from_pretrained(bias, freeze=False)

    def get_encoder(self, modality: str | None = None) -> nn.Module:
        return self.bert

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        answer_spans: Tensor | None = None,
        text_ids: Tensor | None = None,
        text_labels: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: Any = None,
        cache: Any = None,
        **kwargs: Any,
    ) -> Seq2SeqLMOutput:
        """`token_type_ids` are accepted and ignored, since GenBERT leaves them all at zero.

        Args:
            labels: The answer, from `tokenizer(text_target=...)`.
            answer_spans: `(batch, spans, 2)`: the first and last token wherever the input shows the answer,
                padded with -1. With them, the loss is the marginal likelihood of writing or pointing.
                Without them, it is the mean cross-entropy of the answer's tokens.
            text_ids: Padded and masked ordinary text, for the auxiliary masked-LM loss.
            text_labels: What its masks hide, and -100 elsewhere.
        """
        offsets: Tensor | int = 0
        if encoder_outputs is None:
            memory, offsets = self._encode(input_ids, attention_mask)
        else:
            memory = encoder_outputs[0]
        if attention_mask is None:
            attention_mask = memory.new_ones(memory.shape[:2], dtype=torch.long)

        if self.value_head is not None:
            logits = self.value_head(states_at(memory, attention_mask.long().argmax(-1)))
        else:
            if labels is not None:
                labels = labels if self._order is None else self._in_place_order(labels, self._order)
                decoder_input_ids = labels[:, :-1].masked_fill(labels[:, :-1] < 0, self.config.pad_token_id or 0)
            elif decoder_input_ids is None:
                decoder_input_ids = attention_mask.new_full((len(memory), 1), self.config.start_token_id)
            states = self.decoder_ffnn(decode(self.bert, decoder_input_ids, memory, attention_mask, cache, offsets))
            logits = nn.functional.linear(states, self.bert.embeddings.word_embeddings.weight)
            logits = logits + self.generator_bias(torch.arange(logits.shape[-1], device=logits.device)).squeeze(-1)

        loss = None
        if labels is not None and input_ids is not None:
            loss = self._answer_loss(
                logits, labels, answer_spans, memory, Segments.of(input_ids, attention_mask, self.config)
            )
            if text_ids is not None and text_labels is not None:
                loss = loss + self.config.masked_lm_weight * self._masked_lm_loss(text_ids, text_labels)
        return Seq2SeqLMOutput(loss=loss, logits=logits, cache=cache, encoder_last_hidden_state=memory)

    @torch.no_grad()
    def generate(self, input_ids: Tensor, attention_mask: Tensor | None = None, **options: Any) -> Any:
        """Token ids of the answers, whichever head gives them. Decoding options are the usual ones."""
        as_dict = options.pop("return_dict_in_generate", False)
        options.pop("token_type_ids", None)
        if options.get("num_return_sequences", 1) != 1:
            raise ValueError("GenBERT gives one answer to each question. Leave num_return_sequences at 1.")
        attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        memory, _ = self._encode(input_ids, attention_mask)
        segments = Segments.of(input_ids, attention_mask, self.config)

        points = self.answer_type(states_at(memory, segments.first)).argmax(-1) == _POINT
        spans = input_ids.new_full((len(input_ids), 2), NO_SPAN)
        if points.any():
            source, scores = self._span_scores(memory, segments)
            spans = torch.where(points.unsqueeze(-1), scores.best(source.argmax(-1)), spans)

        steps = {}
        if self.value_head is None:
            encoded = BaseModelOutput(last_hidden_state=memory)
            options |= {"encoder_outputs": encoded, "attention_mask": attention_mask, "return_dict_in_generate": True}
            decoded = super().generate(**options)
            written, steps = decoded.sequences[:, 1:].tolist(), {"scores": decoded.scores, "logits": decoded.logits}
            if self._order is not None:
                written = [self._in_reading_order(tokens, self._order) for tokens in written]
        else:
            values = self.value_head.values(self.value_head(states_at(memory, segments.first)))
            written = [self._finished(value) for value in values]
        sequences = assemble_answers(written, spans, input_ids, self.config)
        return Answers(sequences, spans, **steps) if as_dict else sequences

    def can_produce(self, input_ids: list[int], labels: list[int]) -> bool:
        """Whether some head other than the span heads could give this answer."""
        return self.config.number_decoder == "digits" or self._numbers.answer(labels) is not None

    def _finished(self, value: Decimal) -> list[int]:
        return [*self._numbers.write(value, self.config.answer_decimals), self.config.separator_token_id]

    def _in_place_order(self, labels: Tensor, order: PlaceOrder) -> Tensor:
        """An answer that is not a number has nothing after its start."""
        start, end = self.config.start_token_id, self.config.separator_token_id
        answers = [self._numbers.answer(row) for row in labels.tolist()]
        rows = [[start, _NO_LABEL] if value is None else [start, *order.write(value), end] for value in answers]
        width = max(map(len, rows))
        return on_device([row + [_NO_LABEL] * (width - len(row)) for row in rows], labels.device)

    def _in_reading_order(self, tokens: list[int], order: PlaceOrder) -> list[int]:
        """A number that was stopped early lacks its largest digits, so none of it is given."""
        end = self.config.separator_token_id
        return self._finished(order.read(tokens[: tokens.index(end)])) if end in tokens else []

    def _encode(self, input_ids: Tensor | None, attention_mask: Tensor | None) -> tuple[Tensor, Tensor | int]:
        """The states, and by how many places each row's digits were raised."""
        if input_ids is None:
            raise ValueError("GenBERT needs input_ids, from tokenizer(question, passage).")
        rows, length = input_ids.shape
        counted = torch.ones_like(input_ids) if attention_mask is None else attention_mask.long()
        if self.config.coupled_positions:
            counted = counted * ~continues_number(input_ids, self.config.place_tokens or {})
        positions = (counted.cumsum(-1) - 1).clamp(min=0)  # So that left padding moves nothing.
        if self.training and self.config.position_shift:
            room = self.config.max_position_embeddings - length
            positions = positions + torch.randint(room + 1, (rows, 1), device=input_ids.device)
        inputs = {"position_ids": positions, "token_type_ids": torch.zeros_like(input_ids)}
        offsets: Tensor | int = 0
        if self.training and self.config.place_offset:
            inputs["places"], offsets = self._raised_places(input_ids)
        return self.encoder_ffnn(self.bert(input_ids, attention_mask=attention_mask, **inputs)[0]), offsets

    def _raised_places(self, input_ids: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's places plus one random offset, which leaves room for a carry and for the answer's end."""
        encoder: Any = self.bert
        places = encoder.places_of(input_ids)
        room = self.config.decimal_places + self.config.integer_places - 2 - places.amax(-1, keepdim=True)
        offsets = (torch.rand(room.shape, device=room.device) * (room.clamp(min=0) + 1)).long()
        return places + offsets * (places != NOT_A_DIGIT), offsets

    def _span_scores(self, memory: Tensor, segments: Segments) -> tuple[Tensor, SpanScores]:
        """The log-probabilities of passage and question as the source, and of the spans in each."""
        passage, question = self.passage_pool(memory, segments.passage), self.question_pool(memory, segments.question)
        source = self.span_source(torch.cat([passage, question], -1)).float().log_softmax(-1)
        return source, self.span_heads(memory, passage, segments)

    def _answer_loss(
        self, logits: Tensor, labels: Tensor, spans: Tensor | None, memory: Tensor, segments: Segments
    ) -> Tensor:
        if self.value_head is None:
            targets = labels[:, 1:]
            each_token = nn.functional.cross_entropy(logits.float().flatten(0, 1), targets.flatten(), reduction="none")
            if spans is None:
                return each_token.sum() / (targets >= 0).sum().clamp(min=1)
            written = torch.where(targets[:, 0] < 0, IMPOSSIBLE, -each_token.view_as(targets).sum(-1))
            value_loss = logits.new_zeros(())
        else:
            # A regression has no likelihood, so it counts as certain for a number, and has a loss of its own.
            answers = [self._numbers.answer(row) for row in labels.tolist()]
            value_loss = self.value_head.errors(logits, answers).mean()
            if spans is None:
                return value_loss
            written = on_device([IMPOSSIBLE if answer is None else 0.0 for answer in answers], logits.device)

        pointed = torch.full_like(written, IMPOSSIBLE)
        # Often no row has a span, and the span heads cost as much as a layer.
        if len(rows := (spans[..., 0] != NO_SPAN).any(-1).nonzero().flatten()):
            source, scores = self._span_scores(memory[rows], Segments(*(part[rows] for part in segments)))
            pointed = pointed.index_put((rows,), (source + scores.log_likelihood(spans[rows])).logsumexp(-1))
        kinds = self.answer_type(states_at(memory, segments.first)).float().log_softmax(-1)
        return marginal_loss(kinds + torch.stack([written, pointed], -1)).mean() + value_loss

    def _masked_lm_loss(self, text_ids: Tensor, labels: Tensor) -> Tensor:
        """BERT's own objective, which bypasses the extra layers and the position shift."""
        present, masked = text_ids.ne(self.config.pad_token_id or 0), labels != _NO_LABEL
        logits: Tensor = self.cls(self.bert(text_ids, attention_mask=present.long())[0][masked])
        return nn.functional.cross_entropy(logits.float(), labels[masked], reduction="sum") / masked.sum().clamp(min=1)
