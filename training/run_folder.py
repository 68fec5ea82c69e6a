"""The `--out` folder of a run: whose it is, how far the run got, and where to resume."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from numeracy.files.atomic import write_json
from numeracy.files.records import RUN_RECORD, Record, read_record, write_record
from numeracy.modeling.errors import NumeracyError
from numeracy.training.recipe import first_difference


class RunFolder:
    """While a run is unfinished, all that it needs is under `checkpoints/`. The record is written last."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / RUN_RECORD
        self.checkpoints = path / "checkpoints"
        self.base = self.checkpoints / "base"
        self.first_stage = self.checkpoints / "pretraining"
        self._progress = self.checkpoints / "run.json"
        self._lock = self.checkpoints / "run.lock"

    def earlier_run(self, recipe: dict[str, Any]) -> Record | None:
        """The record or the progress of this same recipe, if the folder holds it. Anything else is refused."""
        if self.path.exists() and not self.path.is_dir():
            raise NumeracyError(f"{self.path} is a file. Pass a folder as --out.")
        saved = next((read_record(file) for file in (self.record, self._progress) if file.exists()), None)
        if saved is None:
            # A run that was killed at once leaves only its lock and drafts. A first stage answers for itself.
            ours = {self.checkpoints, self._lock, *self.checkpoints.glob(".run.json.*")}
            if any(entry not in ours and not entry.is_relative_to(self.first_stage) for entry in self.path.rglob("*")):
                raise NumeracyError(f"{self.path} already holds other files. Pass an empty or new folder as --out.")
            return None
        if difference := first_difference(saved.get("recipe"), recipe):
            raise NumeracyError(
                f"{self.path} holds another run, with {difference}. "
                "Pass a new --out, or repeat that run's settings to resume it."
            )
        return saved

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock).acquire(blocking=False)
        except Timeout as error:
            raise NumeracyError(f"Another process is training in {self.path}. Wait, or pass a new --out.") from error
        with lock:
            yield

    def save_progress(self, progress: Record) -> None:
        write_record(self._progress, progress)

    def last_checkpoint(self) -> tuple[Path, dict[str, Any]] | None:
        """The newest whole checkpoint and its trainer state. One that a kill cut short is removed."""
        newest_first = sorted(self.checkpoints.glob("checkpoint-*"), key=lambda path: -int(path.name.split("-")[1]))
        for checkpoint in newest_first:
            state_file = checkpoint / "trainer_state.json"  # Trainer writes it last.
            try:
                state = json.loads(state_file.read_text(encoding="utf-8"))
            except (FileNotFoundError, json.JSONDecodeError):
                shutil.rmtree(checkpoint)
                continue
            if state.get("best_global_step"):
                # The saved path is stale if the folder has moved.
                state["best_model_checkpoint"] = str(self.checkpoints / f"checkpoint-{state['best_global_step']}")
                write_json(state_file, state)
            return checkpoint, state
        return None

    def remove_checkpoints(self) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)
