"""Fetches a publisher's file once, checks it where its checksum is known, and keeps it in the Hugging Face cache."""

import hashlib
import http.client
import shutil
import tempfile
import urllib.request
from pathlib import Path

from huggingface_hub import cached_assets_path, constants

from numeracy.modeling.errors import NumeracyError

_TIMEOUT_SECONDS = 30


def download(url: str, sha256: str | None = None) -> Path:
    key = sha256 or hashlib.sha256(url.encode()).hexdigest()
    destination = cached_assets_path("numeracy", "downloads", key[:16]) / url.rpartition("/")[2]
    if destination.exists():
        return destination
    fix = "Download it yourself, and pass the file instead."
    if constants.HF_HUB_OFFLINE:
        raise NumeracyError(f"Cannot download {url}: HF_HUB_OFFLINE is set. {fix}")
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        draft = Path(scratch, destination.name)
        try:
            with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response, draft.open("wb") as file:
                shutil.copyfileobj(response, file)
                if getattr(response, "length", None):  # Reading in blocks does not notice an early end.
                    raise ConnectionError("the connection closed early")
        except (OSError, http.client.HTTPException) as error:
            raise NumeracyError(f"Cannot download {url}: {getattr(error, 'reason', error)}. {fix}") from error
        if sha256 and file_sha256(draft) != sha256:
            raise NumeracyError(f"The download of {url} does not have the expected checksum. {fix}")
        draft.replace(destination)
    return destination


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
