"""Whose data a name or a path holds, and under which licence."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numeracy.data.catalog import DATASETS, licence_by_path
from numeracy.io.archives import ARCHIVE_ENDINGS
from numeracy.io.downloads import is_hub_id, shareable_name
from numeracy.io.records import MANIFEST, RUN_RECORD, Record, read_record
from numeracy.io.tables import DataChoice, is_loaded, name_of
from numeracy.model_cards.licence_ids import UNKNOWN
from numeracy.model_cards.licences import OURS, Source, declared_licence, is_binding


def _source(name: str, otherwise: Source) -> Source:
    facts = DATASETS.get(name)
    return Source(name, facts.licence, facts.hub_id) if facts and facts.licence else otherwise


def dataset_licence(name: str, details: Mapping[str, Any]) -> str:
    """What is mined or converted from a dataset keeps that dataset's licence."""
    return _source(name, Source(name, str(details.get("license") or UNKNOWN))).licence


def run_record(folder: Path) -> Record | None:
    """The record of the run that made a model folder. Another tool's `results.json` is none."""
    path = folder / RUN_RECORD
    if not (path.is_file() and b'"recipe_name"' in path.read_bytes()):
        return None
    record = read_record(path)
    if "sources" not in record:  # A copy of a model that the first release bundled, all of which had our licence.
        names = record["recipe"]["data"], *record["recipe"].get("mix", {})
        record["sources"] = {"base_licence": OURS, "data": [_source(name, Source(name))._asdict() for name in names]}
    return record


def origin_of(data: DataChoice) -> Source:
    """For what `open_data` takes. A built dataset is known under any folder name, and by any one of its files."""
    name = name_of(data)
    if is_loaded(data):
        return Source(name)
    path = Path(name).resolve()
    if not path.exists():
        if name in DATASETS or not is_hub_id(name):
            return _source(name, Source(path.name))
        return Source(name, declared_licence(name, "dataset"), name)
    for folder in (path, *path.parents[:2]):
        if (folder / MANIFEST).is_file():
            manifest = read_record(folder / MANIFEST)
            if any((folder / file).is_relative_to(path) for file in manifest["files"]):
                return _source(manifest["name"], Source(path.name, dataset_licence(manifest["name"], manifest)))
    licence = declared_licence(str(path))
    # The card of a folder above may be a whole project's, so it can restrict the file and no more.
    around = [declared_licence(str(folder)) for folder in path.parents]
    if licence == UNKNOWN:
        licence = next(filter(is_binding, around), UNKNOWN)
    if licence == UNKNOWN and (any(path.glob("*.source")) or path.name.endswith(ARCHIVE_ENDINGS)):
        licence = licence_by_path(path) or UNKNOWN
    return Source(shareable_name(name), licence)
