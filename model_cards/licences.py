"""What a model or a dataset was made from, and which licence it may therefore have."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import RepoCard, hf_hub_download
from huggingface_hub.repocard import REGEX_YAML_BLOCK

from numeracy.io.downloads import is_hub_id
from numeracy.io.records import Record
from numeracy.io.text_files import read_text
from numeracy.model_cards.licence_ids import HUB_LICENCES, OTHER, UNKNOWN, Demands, demands, nearest_id
from numeracy.modeling.errors import NumeracyError

_logger = logging.getLogger(__name__)

OURS = "apache-2.0"
DETAILS = ("license_name", "license_link")  # All that tells one licence called `other` from another.


class Source(NamedTuple):
    name: str
    licence: str = UNKNOWN  # As the Hub names it.
    hub_id: str | None = None


def is_noncommercial(licence: str) -> bool:
    return demands(licence) == Demands.NONCOMMERCIAL


def is_binding(licence: str) -> bool:
    """Whether a copy has to keep this very licence."""
    return demands(licence) >= Demands.SAME_TERMS


def metadata_of(card: RepoCard) -> dict[str, Any]:
    return dict(card.data.to_dict())  # type: ignore[no-untyped-call]


def _card_data(name: str, repo_type: str) -> dict[str, Any]:
    try:
        card = hf_hub_download(name, "README.md", repo_type=repo_type) if is_hub_id(name) else Path(name, "README.md")
        return metadata_of(read_card(read_text(Path(card))))
    except Exception as error:  # noqa: BLE001 - A card that is missing, broken or out of reach must not stop a run.
        _logger.debug("%s has no readable card: %s", name, error)
        return {}


def listed(licence: object) -> list[str]:
    """A card has one licence, or a list."""
    return [str(each) for each in licence] if isinstance(licence, list) else [str(licence)]


def declared_licence(name: str, repo_type: str = "model") -> str:
    """The licence on the card of a folder or a Hub repository. Of several, the strictest counts."""
    return strictest(_card_data(name, repo_type).get("license"))


def strictest(declared: str | list[str] | None) -> str:
    return max(listed(declared or UNKNOWN), key=demands)


def declared_details(name: str) -> dict[str, str]:
    """The name and link of the licence on the card of a folder, or of a model on the Hub."""
    data = _card_data(name, "model")
    details = {key: str(data[key]) for key in DETAILS if data.get(key)}
    if "://" not in (link := details.get("license_link", "://")) and is_hub_id(name):
        details["license_link"] = f"https://huggingface.co/{name}/blob/main/{link}"
    return details


def training_data(record: Record) -> list[Source]:
    """All that the weights have learned from here, in earlier runs too."""
    return [Source(**source) for source in record["sources"]["data"]]


def base_licence(record: Record) -> str:
    return str(record["sources"]["base_licence"])


def base_details(record: Record) -> dict[str, str]:
    return dict(record["sources"].get("base_licence_details", {}))


def model_terms(record: Record) -> list[Source]:
    """What limits a model's licence: its base's, and that of non-commercial data."""
    base = (record.get("pretraining") or record)["recipe"]["model"]
    is_from_scratch = base in ("small-bert", "small-roberta")
    terms = [source for source in training_data(record) if is_noncommercial(source.licence)]
    return terms if is_from_scratch else [*terms, Source(base, base_licence(record))]


def declared_terms(folder: Path) -> list[Source]:
    """The licence on the folder's card, if it has to be kept."""
    licence = declared_licence(str(folder.resolve()))
    return [Source(folder.resolve().name, licence)] * is_binding(licence)


def kept_licence(terms: list[Source], otherwise: str) -> str | list[str]:
    """As a card has it. Where several sources bind it, all their licences apply."""
    kept = list(dict.fromkeys(nearest_id(source.licence) for source in terms if is_binding(source.licence)))
    return kept if len(kept) > 1 else next(iter(kept), nearest_id(otherwise))


def model_licence(record: Record) -> str | list[str]:
    return kept_licence(model_terms(record), base_licence(record))


def check_licence_id(licence: str) -> None:
    if licence not in HUB_LICENCES:
        nearest = nearest_id(licence)
        advice = "Use other, with license_name in the card." if nearest == OTHER else f"Did you mean {nearest}?"
        raise NumeracyError(f"{licence!r} is no licence id that the Hub accepts. {advice}")


def check_licence(licence: object, terms: list[Source], what: str) -> None:
    """Refuse what the Hub would, and what demands less than a source does."""
    chosen = listed(licence)
    for each in chosen:
        check_licence_id(each)
    for source in terms:
        if is_noncommercial(source.licence):  # A lax licence beside it would be read as a choice.
            is_kept = nearest_id(source.licence) in chosen and all(map(is_binding, chosen))
        elif is_binding(source.licence):
            is_kept = nearest_id(source.licence) in chosen
        else:
            is_kept = max(map(demands, chosen)) >= demands(source.licence)
        if not is_kept:
            kind = "for non-commercial use only" if is_noncommercial(source.licence) else f"under {source.licence}"
            kept = kept_licence(terms, source.licence)
            advice = f"Keep the licence {kept}" if isinstance(kept, str) else f"Put license: {kept} in its card"
            raise NumeracyError(
                f"{what} comes from {source.name}, which is {kind}, so it cannot be published as "
                f"{' and '.join(chosen)}. {advice}."
            )


def read_card(text: str) -> RepoCard:
    try:
        # Without metadata, the library would log a warning at every reading.
        return RepoCard(text if REGEX_YAML_BLOCK.search(text) else f"---\n{{}}\n---\n{text}")
    except Exception as error:  # YAML has errors of its own, beside ValueError.
        cause = " ".join(str(error).split())
        raise NumeracyError(f"The metadata at the top of README.md is broken: {cause}. Correct it.") from error
