"""Whose data a name or a path holds, and under which licence."""

import re
from pathlib import Path

from numeracy.dataset_scripts.repository import MANIFEST
from numeracy.files.archives import ARCHIVE_ENDINGS
from numeracy.files.frames import DataChoice, is_loaded, name_of
from numeracy.files.hub_access import is_hub_id, shareable_name
from numeracy.files.records import read_record
from numeracy.model_cards.licences import BUILT_IN, UNKNOWN, Source, dataset_licence, declared_licence, is_noncommercial


def origin_of(data: DataChoice) -> Source:
    """For what `open_data` takes. A built dataset is known under any folder name, and by any one of its files."""
    name = name_of(data)
    if is_loaded(data):
        return Source(name)
    path = Path(name).resolve()
    if not path.exists():
        if name in BUILT_IN or not is_hub_id(name):
            return BUILT_IN.get(name, Source(path.name))
        return Source(name, declared_licence(name, "dataset"), name)
    for folder in (path, *path.parents[:2]):
        if (folder / MANIFEST).is_file():
            manifest = read_record(folder / MANIFEST)
            if any((folder / file).is_relative_to(path) for file in manifest["files"]):
                return BUILT_IN.get(manifest["name"], Source(path.name, dataset_licence(manifest["name"], manifest)))
    licence = declared_licence(str(path))
    # A file's card is its folder's. That may be a whole project's, so it can restrict the file and no more.
    around = [declared_licence(str(folder)) for folder in path.parents[:2]]
    if licence == UNKNOWN:
        licence = next(filter(is_noncommercial, around), UNKNOWN)
    if licence == UNKNOWN and (any(path.glob("*.source")) or path.name.endswith(ARCHIVE_ENDINGS)):
        licence = released_licence(path) or UNKNOWN
    return Source(shareable_name(name), licence)


def released_licence(path: Path) -> str | None:
    """A publisher's archive, and the pairs that Petrak et al. released, say only by their path whose they are."""
    words = re.split("[^a-z]+", "/".join(path.resolve().parts[-3:]).casefold())
    return next((BUILT_IN[name].licence for name in ("scigen", "wikibio", "drop", "infotabs") if name in words), None)
