"""An audit's folder. Replies are saved as they come, so that an interrupted audit asks nothing twice."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numeracy.auditing.subjects import Replies, Reply
from numeracy.io.records import FORMAT_VERSION, read_record
from numeracy.io.writing import check_writable, locked, refuse_read_only, write_text
from numeracy.modeling.errors import NumeracyError, check_format_version

_logger = logging.getLogger(__name__)

RECORD, PAGE, _JOURNAL, _LOCK = "audit.json", "audit.html", "unfinished.jsonl", ".lock"


class Journal:
    """Without a folder, it only keeps the replies."""

    def __init__(self, path: Path | None, identity: Mapping[str, Any]) -> None:
        self._path = path
        self.replies: Replies = {}
        if path is None:
            return
        header = json.dumps({"format_version": FORMAT_VERSION, "subject": identity})
        # What follows the last newline was cut short.
        lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
        if len(lines) > 1:
            self._restore(path, lines, identity)
        write_text(path, "".join(f"{line}\n" for line in [header, *lines[1:]]))

    def _restore(self, path: Path, lines: list[str], identity: Mapping[str, Any]) -> None:
        try:
            saved, *rows = map(json.loads, lines)
            version, subject = saved["format_version"], saved["subject"]
            self.replies = {(question, context): Reply(text, is_cut) for question, context, text, is_cut in rows}
        except (ValueError, KeyError, TypeError) as error:
            raise NumeracyError(f"{path} is damaged. Remove it to start again, or pass another --out.") from error
        check_format_version(version, FORMAT_VERSION, str(path))
        if differing := next((key for key in (*identity, *subject) if subject.get(key) != identity.get(key)), None):
            raise NumeracyError(
                f"{path.parent} holds an unfinished audit that differs in its {differing}. "
                "Repeat its settings to resume it, or pass another --out."
            )
        _logger.info("Resuming with %d replies.", len(self.replies))

    def add(self, replies: Replies) -> None:
        self.replies |= replies
        if self._path is not None:
            with self._path.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps([*asked, *reply]) + "\n" for asked, reply in replies.items())


def _finished(folder: Path, identity: Mapping[str, Any], settings: Mapping[str, Any]) -> Replies:
    """The replies of an audit that the new one repeats or extends. A function may have changed, and is asked again."""
    earlier = read_record(folder / RECORD)
    saved = earlier.get("settings", {})
    for key, value in {"sheet": None, "exact_arithmetic": None, **settings}.items():
        if saved.get(key) != value and not (key == "limit" and value > saved.get(key, value)):
            raise NumeracyError(
                f"{folder} holds an audit that differs in its {key}, and would be lost. Pass another --out."
            )
    rows = earlier["replies"] if "weights" in identity else []
    return {(row["question"], row["context"]): Reply(row["reply"], row["is_cut"]) for row in rows}


@contextmanager
def open_journal(folder: Path | None, identity: Mapping[str, Any], settings: Mapping[str, Any]) -> Iterator[Journal]:
    """The journal is removed when the block has finished, since the report then has all the replies."""
    if folder is None:
        yield Journal(None, identity)
        return
    has_audit = (folder / RECORD).exists() or (folder / _JOURNAL).exists()
    check_writable(folder, "--out", lambda file: has_audit or file != folder / PAGE)
    for name in (RECORD, PAGE, _JOURNAL):
        refuse_read_only(folder / name)
    with locked(folder / _LOCK, f"Another audit is running in {folder}. Wait, or pass another --out."):
        known = _finished(folder, identity, settings) if (folder / RECORD).exists() else {}
        journal = Journal(folder / _JOURNAL, identity)
        journal.replies = known | journal.replies
        yield journal
        (folder / _JOURNAL).unlink()
