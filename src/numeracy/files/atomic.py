"""Writes that either finish or leave the destination as it was."""

import errno
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from numeracy.modeling.errors import NumeracyError

_WRITE_FAILURE = re.compile(r"\(os error (\d+)\)|PytorchStreamWriter failed|unexpected pos|iostream error")


@contextmanager
def locked(lock_file: Path, refusal: str) -> Iterator[None]:
    """Keeps a second writer out. A killed one holds no lock."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(lock_file).acquire(blocking=False)
    except Timeout as error:
        raise NumeracyError(refusal) from error
    with lock:
        yield


def _sibling(path: Path, suffix: str) -> Path:
    # Beside the destination, because a rename is atomic only within one file system.
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.{suffix}")


@contextmanager
def replacing_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield an empty file, which takes the place of `path` if the block succeeds."""
    draft = _sibling(path, "partial")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing_file(path) as file:
        file.write(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


@contextmanager
def explain_write_errors(folder: Path) -> Iterator[None]:
    """safetensors, tokenizers and torch each report a full disk in a way of their own, and none as an `OSError`."""
    try:
        yield
    except Exception as error:
        found = _WRITE_FAILURE.search(str(error))
        if not found or isinstance(error, OSError | ValueError):
            raise
        code = int(found[1] or errno.EIO)
        raise OSError(code, os.strerror(code), str(folder)) from error


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `folder` if the block succeeds."""
    folder = folder.resolve()
    draft, previous = _sibling(folder, "partial"), _sibling(folder, "previous")
    draft.mkdir()
    try:
        with explain_write_errors(folder):
            yield draft
        if folder.exists():
            folder.rename(previous)
        draft.rename(folder)
    finally:
        if previous.exists() and not folder.exists():
            previous.rename(folder)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(previous, ignore_errors=True)
