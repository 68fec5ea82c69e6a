"""Decides what `numeracy publish` stages, and in which order."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from numeracy.dataset_scripts.contextual_bias.builder import NAME as DATASET
from numeracy.files import bundled
from numeracy.files.tables import TABLE_SUFFIXES
from numeracy.hub.staged_dataset import stage_built_in, stage_dataset
from numeracy.hub.staged_model import ADAPTER_CONFIG, stage_model
from numeracy.hub.staged_space import stage_space
from numeracy.hub.staging import Staged
from numeracy.hub.verifying import verify
from numeracy.modeling.errors import NumeracyError

_logger = logging.getLogger(__name__)

# By repository id, what stages it, given that id and a folder.
Plan = dict[str, Callable[[str, Path], Staged]]


def our_repositories(organisation: str) -> Plan:
    """The data first and the Space last, since later cards point to earlier repositories."""
    stagers: Plan = {DATASET: partial(stage_built_in, DATASET)}
    stagers |= {name: partial(stage_model, bundled.FOLDER / name) for name in bundled.bundled_names()}
    return {f"{organisation}/{name}": stager for name, stager in (stagers | {"demo": stage_space}).items()}


def own_repository(source: Path, repo_id: str, licence: str | None) -> Plan:
    source = source if source.exists() else Path(bundled.locate_model(source))
    if not source.exists():
        raise NumeracyError(f"There is no folder {source}. Pass a trained model's folder, or a dataset's.")
    is_checkpoint = source.resolve().parent.name == "checkpoints"  # It has no record yet, and so no licence.
    run = source.resolve().parents[1] if is_checkpoint else source
    if (run / "checkpoints/run.json").exists() and (is_checkpoint or not (run / "results.json").exists()):
        raise NumeracyError(f"The run in {run} has not finished. Run the same train command again to resume it.")
    if any((source / name).is_file() for name in ("config.json", ADAPTER_CONFIG)):
        return {repo_id: partial(stage_model, source, licence=licence)}
    if not any(file.suffix.lower() in (*TABLE_SUFFIXES, ".arrow") for file in (source, *source.rglob("*"))):
        raise NumeracyError(f"{source} holds neither a model's config.json nor data files. Check the path.")
    return {repo_id: partial(stage_dataset, source, licence=licence)}


def stage(plan: Plan, root: Path) -> list[Staged]:
    """Each repository as `root/OWNER/NAME`, checked in a process without numeracy."""
    for repo_id in plan:
        _check_id(repo_id)
    staged = []
    for repo_id, stager in plan.items():
        _logger.info("Staging %s.", repo_id)
        staged.append(stager(repo_id, root / repo_id))
    _logger.info("Loading what was staged in a process without numeracy.")
    verify(staged)
    return staged


def _check_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
        owner, _, _ = repo_id.rpartition("/")
    except HFValidationError:
        owner = ""
    if not owner:
        raise NumeracyError(
            f"{repo_id!r} is no repository id. Write it as OWNER/NAME, in letters, digits and single - _ or . signs."
        )
