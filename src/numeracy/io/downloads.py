"""Fetching from the Hub and from publishers, with errors of one line that give a cause and a fix."""

import hashlib
import http.client
import shutil
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import cached_assets_path, constants
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from numeracy.io.writing import file_sha256
from numeracy.modeling.errors import NumeracyError


def is_hub_id(name: str) -> bool:
    """Whether `name` could be a repository on the Hub, and is not something on this disk."""
    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return not Path(name).exists()


def shareable_name(name: str) -> str:
    """A name fit for a record or a card: a local path is cut to its last part."""
    return name if is_hub_id(name) else Path(name).resolve().name


@contextmanager
def explain_loading_errors(kind: str, name: str, hint: str = "") -> Iterator[None]:
    """Wrap the loading of the model or dataset `name`. `hint` is added if there is none of that name."""
    try:
        yield
    except NumeracyError:
        raise
    except Exception as error:  # The libraries raise a dozen unrelated types for a bad name or file.
        raise NumeracyError(_explain(kind, name, error, hint).rstrip()) from error


def causes_of(error: BaseException) -> list[BaseException]:
    """The error, and all that led to it."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes


def _explain(kind: str, name: str, error: Exception, hint: str) -> str:
    causes = causes_of(error)
    statuses = {cause.response.status_code for cause in causes if isinstance(cause, HfHubHTTPError)}
    if is_hub_id(name):
        if statuses & {401, 403, 404} or type(error).__name__ == "DatasetNotFoundError":
            return (
                f"There is no {kind} {name!r} on this disk, and the Hub does not offer one. "
                f"Check the spelling, or run `hf auth login` if it is private. {hint}"
            )
        unreachable = any(
            isinstance(cause, ConnectionError | TimeoutError | LocalEntryNotFoundError) for cause in causes
        )
        if unreachable or statuses or constants.HF_HUB_OFFLINE:
            return (
                f"Cannot reach the Hugging Face Hub to download the {kind} {name!r}. "
                "Check the network and HF_HUB_OFFLINE, or pass a local folder."
            )
    detail = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    return f"Cannot load the {kind} {name!r}: {detail}. Check that its files are complete."


_TIMEOUT_SECONDS = 30


def download(url: str, dataset: str, sha256: str | None = None) -> Path:
    key = sha256 or hashlib.sha256(url.encode()).hexdigest()
    destination = cached_assets_path("numeracy", "downloads", key[:16]) / url.rpartition("/")[2]
    if destination.exists():
        return destination
    fix = f"Download it yourself, and then run: numeracy data {dataset} --path FILE --out {dataset}"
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
