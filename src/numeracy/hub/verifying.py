"""Checks that staged models and datasets work where numeracy is not installed."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from numeracy.hub import stock_probe
from numeracy.hub.staging import Staged
from numeracy.modeling.errors import NumeracyError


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
