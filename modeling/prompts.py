"""How a question is put to a model: the same in training, in scoring and in the pipeline."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from .errors import NumeracyError
from .text_problems import Operand
from .text_shortening import shorten
from .text_tables import MASK, ROW, SEPARATOR, Table, find_table, split_masked

Messages = list[dict[str, str]]
Content = str | tuple[str, str] | Messages  # One text, a question and its passage, or a conversation.
Shot = tuple[str | None, str, str]  # A question, its context and its answer.

_ROWS_AT_ONCE = 2000  # The tokenizer's output takes far more memory than its ids.


# From an instruction alone, a small model does not learn to write its arithmetic in figures.
WORKED_EXAMPLES: Sequence[Shot] = (
    (
        "How many seats are free?",
        "A hall has 14 rows of 22 seats. 175 seats are taken.",
        "The hall has 14 * 22 = 308 seats. The free seats are 308 - 175 = 133. The answer is 133.",
    ),
    (
        "What does a ticket cost now?",
        "A ticket cost $46.50, and then its price rose by 8%.",
        "The rise is 8% of 46.50 = 3.72. It now costs 46.50 + 3.72 = 50.22. The answer is 50.22.",
    ),
    (
        "How much does each jar get?",
        "Mira has 1,530 grams of honey and 4 spoons. She shares the honey equally among 6 jars.",
        "Each jar gets 1530 / 6 = 255 grams. The answer is 255.",
    ),
)


class Query(NamedTuple):
    question: str | None  # None for a source that is to be described.
    context: str | Table = ""
    shots: Sequence[Shot] = ()  # Solved examples that come before it.
    id: str = ""  # For messages.
    wants_working: bool = False


class Prompt(NamedTuple):
    ids: list[int]
    is_shortened: bool = False
    content: Content = ""
    # For the calculation decoder: the numbers that it may use, and how the text writes them.
    operands: Sequence[Operand] = ()
    locale: str = "en"


def encoder_content(query: Query) -> Content:
    """T5's own reading-comprehension prompt."""
    prefix = "" if query.question is None else f"question: {query.question} context: "
    return f"{prefix}{query.context}".rstrip()


def pair_content(query: Query) -> Content:
    return query.question or "", str(query.context)


def causal_content(tokenizer: Any, query: Query) -> Content:
    """Messages for a chat model, and else a text to continue."""
    asked = query.question, str(query.context)
    if not tokenizer.chat_template:
        return "".join(f"{_plain(*shot)} {answer}\n\n" for *shot, answer in query.shots) + _plain(*asked)
    messages, request = [], "Show each calculation." if query.wants_working else "Give only the answer."
    for question, context, answer in query.shots:
        messages += [_from_user(question, context, request), {"role": "assistant", "content": answer}]
    return [*messages, _from_user(*asked, request)]


def _plain(question: str | None, context: str | None) -> str:
    lines = {"Context": context, "Question": question}
    return "".join(f"{name}: {text}\n" for name, text in lines.items() if text) + "Answer:"


def _from_user(question: str | None, context: str | None, request: str) -> dict[str, str]:
    asked = question and f"{question} {request}"
    return {"role": "user", "content": "\n".join(filter(None, (context, asked)))}


def encode_prompts(
    tokenizer: Any, queries: Sequence[Query], content_of: Callable[[Query], Content], limit: int
) -> list[Prompt]:
    """A prompt over `limit` tokens loses some of its context, and never any of its question or masked sentence."""
    knows_tables = ROW in tokenizer.added_tokens_encoder
    queries = [query._replace(context=_as_text(query.context, knows_tables)) for query in queries]
    contents = list(map(content_of, queries))
    return [
        Prompt(ids, False, content) if len(ids) <= limit else _shortened(tokenizer, query, content_of, limit)
        for query, content, ids in zip(queries, contents, _token_ids(tokenizer, contents), strict=True)
    ]


def _as_text(context: str | Table, knows_tables: bool) -> str:
    """A model without our markers has not been trained on them, and gets a text as it was written."""
    if isinstance(context, str) and knows_tables and ROW not in context:
        context = find_table(context) or context
    return context if isinstance(context, str) else context.text()


def _token_ids(tokenizer: Any, contents: Sequence[Any]) -> Iterator[list[int]]:
    for kind, alike in groupby(contents, type):
        while batch := list(islice(alike, _ROWS_AT_ONCE)):
            if kind is list:
                batch = [
                    tokenizer.apply_chat_template(each, add_generation_prompt=True, tokenize=False) for each in batch
                ]
            columns = map(list, zip(*batch, strict=True)) if kind is tuple else [batch]
            yield from tokenizer(*columns, add_special_tokens=kind is not list, verbose=False)["input_ids"]


def _shortened(tokenizer: Any, query: Query, content_of: Callable[[Query], Content], limit: int) -> Prompt:
    source, masked = split_masked(str(query.context))

    def prompt(shorter: str) -> Prompt:
        content = content_of(query._replace(context=shorter + (SEPARATOR + masked if masked else "")))
        return Prompt(next(_token_ids(tokenizer, [content])), True, content)

    fitting = shorten(
        source,
        (masked or "").replace(MASK, " ") or query.question or "",
        lambda shorter: len(prompt(shorter).ids) <= limit,
        tokenizer.init_kwargs.get("locale", "en"),
        by_relevance=bool(masked) or tokenizer.init_kwargs.get("shorten_by") == "relevance",
    )
    if fitting is None:
        what = ("masked sentence" if masked else "question") + (query.id and f" of row {query.id}")
        raise NumeracyError(
            f"The {what}{', with the solved examples,' * bool(query.shots)} alone fills the {limit} input tokens. "
            "Shorten it, or raise max_input_tokens in train or evaluate."
        )
    return prompt(fitting)


def token_places(tokenizer: Any, pair: Sequence[Any]) -> list[tuple[int, int, int] | None]:
    """For each token of a question and its passage: which of the two it is in, and its start and end there."""
    batch = tokenizer([pair[0]], [pair[1]], return_offsets_mapping=True, return_special_tokens_mask=True, verbose=False)
    [offsets], [special] = batch["offset_mapping"], batch["special_tokens_mask"]
    separator = special.index(1, 1)
    return [None if special[at] else (int(at > separator), start, end) for at, (start, end) in enumerate(offsets)]


def answer_ids(tokenizer: Any, answer: str) -> list[int]:
    """What follows the prompt, without the token that ends it. Tokenised after a prompt, as the model will write it."""
    before, joint = ("\n", "") if tokenizer.chat_template else ("Answer:", " ")
    alone, joined = tokenizer([before, before + joint + answer], add_special_tokens=False, verbose=False)["input_ids"]
    return list(joined[len(alone) :])


def reply_text(tokenizer: Any, ids: Sequence[int]) -> tuple[str, bool]:
    """A causal model's answer, and whether it ended with its line, as it does without a chat template."""
    text = str(tokenizer.decode(ids, skip_special_tokens=True))
    # In the text, since some vocabularies end a line inside other tokens, such as `.\n`.
    answer, newline, _ = (text, "", "") if tokenizer.chat_template else text.partition("\n")
    return answer.strip(), bool(newline)
