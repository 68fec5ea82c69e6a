"""Turns the Hugging Face libraries' long loading errors into one line with a cause and a fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import constants
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from numeracy.files.bundled import bundled_names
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
def explain_loading_errors(kind: str, name: str) -> Iterator[None]:
    """Wrap the loading of the model or dataset `name`."""
    try:
        yield
    except NumeracyError:
        raise
    except Exception as error:  # The libraries raise a dozen unrelated types for a bad name or file.
        raise NumeracyError(_explain(kind, name, error)) from error


def causes_of(error: BaseException) -> list[BaseException]:
    """The error, and all that led to it."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes


def _explain(kind: str, name: str, error: Exception) -> str:
    causes = causes_of(error)
    statuses = {cause.response.status_code for cause in causes if isinstance(cause, HfHubHTTPError)}
    if is_hub_id(name):
        if statuses & {401, 403, 404} or type(error).__name__ == "DatasetNotFoundError":
            return (
                f"There is no {kind} {name!r} on this disk, and the Hub does not offer one. "
                "Check the spelling, or run `hf auth login` if it is private."
                + (f" The bundled models are {', '.join(bundled_names())}." if kind == "model" else "")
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
