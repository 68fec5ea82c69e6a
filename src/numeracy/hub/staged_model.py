"""Stages a model: whole weights, today's code, its card and its record, and nothing else of its folder."""

import json
from pathlib import Path

from numeracy.data.catalog import DATASETS
from numeracy.data.origins import run_record
from numeracy.hub.privacy import remove_paths
from numeracy.hub.private_data import anonymous, anonymous_card
from numeracy.hub.staging import Staged, copy_licence_files, licensed, staging
from numeracy.hub.stock_probe import probe_model
from numeracy.io.downloads import explain_loading_errors
from numeracy.io.records import PUBLISHED, RUN_RECORD, read_record, write_record
from numeracy.io.text_files import parse_json, read_text
from numeracy.model_cards import licences
from numeracy.model_cards.cards import ORGANISATION, OWN_FOLDER, model_card, unrecorded_model_card
from numeracy.model_cards.licence_ids import UNKNOWN
from numeracy.modeling.architectures import BY_MODEL_TYPE, kind_of
from numeracy.modeling.errors import NumeracyError
from numeracy.models.bundled import FOLDER as BUNDLED
from numeracy.models.loading import Model, Tokenizer, load_checkpoint, quiet_transformers, read_config

ADAPTER_CONFIG = "adapter_config.json"
_PEFTS_FORM = "# Model Card for Model ID"


def bundled_card(name: str, repo_id: str, organisation: str = ORGANISATION) -> str:
    benchmark = PUBLISHED / f"benchmarks/{name}.json"
    tests = read_record(benchmark) if benchmark.is_file() else None
    record = read_record(BUNDLED / name / RUN_RECORD)
    card = model_card(record, name, DATASETS, organisation=organisation, tests=tests)
    return card.replace(OWN_FOLDER, json.dumps(repo_id))


def stage_model(source: Path, repo_id: str, folder: Path, licence: str | None = None) -> Staged:
    whole = _base_of(source) or source
    if (model_type := read_config(whole)["model_type"]) not in BY_MODEL_TYPE:
        raise NumeracyError(
            f"{whole} is a stock {model_type} model, which needs nothing of numeracy. Upload it with `hf upload`."
        )
    model, tokenizer = load_checkpoint(whole) if whole == source else _merged(source, whole)
    card = _card(source, whole, repo_id, model, licence)
    expected = probe_model(model, tokenizer)
    with staging(folder, source) as draft:
        with quiet_transformers():
            model.save_pretrained(draft)
            tokenizer.save_pretrained(draft)
        for settings in draft.glob("*config.json"):
            remove_paths(settings)
        copy_licence_files(source, draft)
        if record := run_record(source):
            write_record(draft / RUN_RECORD, record if source.parent == BUNDLED else anonymous(record)[0])
        (draft / "README.md").write_text(card, encoding="utf-8")
    return Staged(repo_id, "model", folder, expected)


def _base_of(source: Path) -> Path | None:
    if not (source / ADAPTER_CONFIG).is_file():
        return None
    base = parse_json(read_text(source / ADAPTER_CONFIG), str(source / ADAPTER_CONFIG)).get("base_model_name_or_path")
    if not base or not Path(base, "config.json").is_file():
        raise NumeracyError(
            f"{source} holds an adapter whose base is no folder here. Merge it with merge_and_unload(), and save that."
        )
    return Path(base)


def _merged(adapter: Path, base: Path) -> tuple[Model, Tokenizer]:
    from peft import PeftModel  # Takes a second, and whole models do not need it.

    if not (adapter / "adapter_model.safetensors").is_file():
        raise NumeracyError(f"{adapter} has no safetensors weights. Save the adapter again with save_pretrained.")
    model, tokenizer = load_checkpoint(base)
    with explain_loading_errors("adapter", str(adapter)):
        return PeftModel.from_pretrained(model, adapter).merge_and_unload().eval(), tokenizer


def _card(source: Path, whole: Path, repo_id: str, model: Model, licence: str | None) -> str:
    """A card that the folder has is kept, since its owner may have edited it. PEFT's empty form is not."""
    name, record = repo_id.partition("/")[2], run_record(whole)
    base = None if record else model.config.stock_checkpoint
    text = read_text(source / "README.md") if (source / "README.md").is_file() else ""
    if source.parent == BUNDLED:
        # Its dataset is published with it only when all of ours are.
        text = bundled_card(source.name, repo_id, repo_id.partition("/")[0] if name == source.name else ORGANISATION)
    elif not text and source == whole and record:
        text = model_card(record, name, DATASETS)
    elif not text or (source != whole and _PEFTS_FORM in text):
        text = unrecorded_model_card(name, kind_of(model), base)
    if record and source.parent != BUNDLED:
        text = anonymous_card(text, anonymous(record)[1])
    terms = [*(licences.model_terms(record) if record else []), *licences.declared_terms(source)]
    usual = licences.base_licence(record) if record else licences.declared_licence(str(whole.resolve()))
    if whole != source:
        terms += licences.declared_terms(whole) if record else [licences.Source(whole.resolve().name, usual)]
    details = licences.declared_details(str(whole.resolve())) | (licences.base_details(record) if record else {})
    if base:
        terms.append(licences.Source(base, inherited := licences.declared_licence(base)))
        usual, details = inherited if usual == UNKNOWN else usual, licences.declared_details(base) | details
    elif not record and (inherited := licences.strictest(model.config.stock_licence)) != UNKNOWN:
        terms.append(licences.Source("its base model", inherited))
        usual = inherited if usual == UNKNOWN else usual
    return licensed(text.replace(OWN_FOLDER, json.dumps(repo_id)), licence, usual, terms, details, "This model")
