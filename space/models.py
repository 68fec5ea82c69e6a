"""The demo's models, each loaded once."""

import os
from functools import cache
from typing import NamedTuple

from numeracy.inference.loading import load_answerer
from numeracy.io.downloads import shareable_name
from numeracy.modeling.answerers import Answerer
from numeracy.modeling.errors import NumeracyError, suggest

CALCULATOR = "calculator"
GOOD_AT = {
    CALCULATOR: "Best on tables and on word problems, and the quickest.",
    "numeracy-t5": "A T5 that writes its calculation. Good on short problems with very large or very precise numbers.",
    "numeracy-bart": "A BART that does the same, and is wrong somewhat more often.",
}
_BUNDLED = {"Digits alone": "genbert-character", "Digits with places": "genbert-digit-aware", CALCULATOR: CALCULATOR}


class Models(NamedTuple):
    by_label: dict[str, Answerer]
    own: str | None  # The label of the user's.

    @property
    def to_ask(self) -> list[str]:
        return [self.own, *GOOD_AT] if self.own else list(GOOD_AT)

    def for_asking(self, label: str) -> Answerer:
        if label not in self.to_ask:
            raise NumeracyError(f"There is no model {label!r} here. {suggest(label, self.to_ask)}")
        return self.by_label.get(label) or _on_first_use(label)


@cache
def _on_first_use(name: str) -> Answerer:
    """These download their base model."""
    return load_answerer(name)


def load_models(own: str | os.PathLike[str] | None, trust_remote_code: bool) -> Models:
    label = None if own is None else f"Yours: {shareable_name(os.fspath(own))}"
    names = {**_BUNDLED, **({label: own} if label and own is not None else {})}
    return Models({key: load_answerer(name, trust_remote_code=trust_remote_code) for key, name in names.items()}, label)
