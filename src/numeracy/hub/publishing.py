"""Decides what `numeracy publish` stages, and checks that it works where numeracy is not installed."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from numeracy.dataset_scripts.contextual_bias.builder import NAME as DATASET
from numeracy.hub import stock_probe
from numeracy.hub.dataset_files import data_format
from numeracy.hub.staged_dataset import stage_built_in, stage_dataset
from numeracy.hub.staged_generate import EXACT_ARITHMETIC, stage_exact_arithmetic
from numeracy.hub.staged_model import ADAPTER_CONFIG, stage_model
from numeracy.hub.staged_space import stage_space
from numeracy.hub.staging import Staged
from numeracy.io.sheets import is_workbook
from numeracy.model_cards.licences import check_licence_id
from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.models import bundled

_logger = logging.getLogger(__name__)

# By repository id, what stages it, given that id and a folder.
Plan = dict[str, Callable[[str, Path], Staged]]


def our_repositories(organisation: str, only: Sequence[str] = (), skipped: Sequence[str] = ()) -> Plan:
    """The data first and the Space last, since later cards point to earlier repositories."""
    stagers: Plan = {DATASET: partial(stage_built_in, DATASET)}
    stagers |= {name: partial(stage_model, bundled.FOLDER / name) for name in bundled.bundled_names()}
    stagers |= {EXACT_ARITHMETIC: stage_exact_arithmetic, "demo": stage_space}
    if unknown := [name for name in (*only, *skipped) if name not in stagers]:
        raise NumeracyError(f"numeracy has no repository {unknown[0]!r}. {suggest(unknown[0], stagers)}")
    chosen = [name for name in stagers if name in (only or stagers) and name not in skipped]
    if not chosen:
        raise NumeracyError("--skip leaves no repository to publish. Skip fewer.")
    return {f"{organisation}/{name}": stagers[name] for name in chosen}


def own_repository(source: Path, repo_id: str, licence: str | None, sheet: str | None = None) -> Plan:
    if licence is not None:
        check_licence_id(licence)
    if str(source) == EXACT_ARITHMETIC and not source.exists():
        if licence or sheet:
            raise NumeracyError(f"{EXACT_ARITHMETIC} is numeracy's own code. Leave out --license and --sheet.")
        return {repo_id: stage_exact_arithmetic}
    source = source if source.exists() else Path(bundled.locate_model(source))
    if not source.exists():
        raise NumeracyError(f"There is no folder {source}. Pass a trained model's folder, or a dataset's.")
    if sheet is not None and not any(map(is_workbook, (source, *source.rglob("*")))):
        raise NumeracyError(f"--sheet has no effect on {source}, which holds no workbook. Leave it out.")
    is_checkpoint = source.resolve().parent.name == "checkpoints"  # It has no record yet, and so no licence.
    run = source.resolve().parents[1] if is_checkpoint else source
    if (run / "checkpoints/run.json").exists() and (is_checkpoint or not (run / "results.json").exists()):
        raise NumeracyError(f"The run in {run} has not finished. Run the same train command again to resume it.")
    if any((source / name).is_file() for name in ("config.json", ADAPTER_CONFIG)):
        return {repo_id: partial(stage_model, source, licence=licence)}
    if not any(map(data_format, (source, *source.rglob("*")))):
        raise NumeracyError(f"{source} holds neither a model's config.json nor data files. Check the path.")
    return {repo_id: partial(stage_dataset, source, licence=licence, sheet=sheet)}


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


def verify(repositories: Sequence[Staged]) -> None:
    checked = [each for each in repositories if each.expected is not None]
    for staged, result in zip(checked, _probe(checked), strict=True):
        if "error" in result:
            cause = f"does not load without numeracy. {result['error'].splitlines()[0].rstrip('.')}"
        elif differing := [key for key, value in staged.expected.items() if result["found"].get(key) != value]:
            what = " and ".join(differing) if staged.kind == "model" else "rows"
            cause = f"has other {what} than the original when it is loaded without numeracy"
        else:
            continue
        raise NumeracyError(f"The staged {staged.repo_id} {cause}. Nothing was uploaded.")


def _probe(repositories: Sequence[Staged]) -> list[dict[str, Any]]:
    jobs = [[each.kind, str(each.folder.resolve()), list(each.expected)] for each in repositories]
    with tempfile.TemporaryDirectory() as scratch:
        # Empty caches and no network, so that nothing can stand in for a missing file.
        environment = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE", "HF_MODULES_CACHE", "HF_DATASETS_CACHE"), scratch)
        # The number of threads decides the order of sums, and so the last bits of a score.
        environment |= {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": str(torch.get_num_threads())}
        report = Path(scratch, "report.json")
        process = subprocess.run(
            [sys.executable, "-P", stock_probe.__file__, report],
            input=json.dumps(jobs),
            cwd=scratch,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if process.returncode:
            cause = process.stderr.strip().rpartition("\n")[2] or f"It ended with {process.returncode}"
            raise NumeracyError(f"The check without numeracy could not run, so nothing was uploaded. {cause}")
        results: list[dict[str, Any]] = json.loads(report.read_text(encoding="utf-8"))
        return results
