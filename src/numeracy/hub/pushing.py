"""Uploads staged repositories, each in one commit."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoCard, constants, get_token
from huggingface_hub.errors import HfHubHTTPError

from numeracy._version import __version__
from numeracy.hub.staging import INVENTORY, Staged
from numeracy.io.downloads import causes_of
from numeracy.io.records import MANIFEST, read_record
from numeracy.io.writing import file_sha256
from numeracy.modeling.errors import NumeracyError, first_few

_logger = logging.getLogger(__name__)

# What transformers reads whenever it is there, even beside newer files.
_LOADED_WITH_A_MODEL = ("adapter_config.json", "chat_template.jinja", "generation_config.json", "model.safetensors")


def check_access() -> None:
    if constants.HF_HUB_OFFLINE:
        raise NumeracyError("HF_HUB_OFFLINE is set, so nothing can be uploaded. Unset it.")
    if not get_token():
        raise NumeracyError("Uploading needs a token with write access. Run `hf auth login`, or set HF_TOKEN.")


def push(repositories: Sequence[Staged], *, private: bool) -> dict[str, str]:
    """Each repository's address. Files that the Hub already has are not sent again, and make no commit."""
    api, addresses = HfApi(library_name="numeracy", library_version=__version__), dict[str, str]()
    operations: dict[str, list[CommitOperationAdd | CommitOperationDelete]] = {}
    for staged in repositories:  # All of them first, so that a refusal leaves no empty repository.
        with _explained(staged, addresses):
            _check_card(staged)
            operations[staged.repo_id] = [
                *(CommitOperationAdd(name, file) for name, file in staged.files.items()),
                *map(CommitOperationDelete, _check_existing(api, staged, private)),
            ]
    for staged in repositories:
        _logger.info("Uploading %s.", staged.repo_id)
        with _explained(staged, addresses):
            sdk = "gradio" if staged.kind == "space" else None
            address = api.create_repo(
                staged.repo_id, repo_type=staged.kind, private=private or None, space_sdk=sdk, exist_ok=True
            )
            api.create_commit(
                staged.repo_id,
                operations[staged.repo_id],
                repo_type=staged.kind,
                commit_message=f"Publish with numeracy {__version__}",
            )
        addresses[staged.repo_id] = str(address)
    return addresses


def _check_card(staged: Staged) -> None:
    try:
        RepoCard((staged.folder / "README.md").read_text(encoding="utf-8")).validate(staged.kind)
    except ValueError as error:
        said = " ".join(str(error).split()).rstrip(".")
        raise NumeracyError(
            f"The Hub refuses the card of {staged.repo_id}, so nothing was created: {said}. Correct README.md."
        ) from error


def _check_existing(api: HfApi, staged: Staged, private: bool) -> list[str]:
    """Returns the files to remove from it."""
    try:
        existing: Any = api.repo_info(staged.repo_id, repo_type=staged.kind)
    except HfHubHTTPError as error:
        if error.response.status_code in (401, 404):  # What the Hub says of a repository that is not there.
            return []
        raise
    # Creating a repository that exists leaves its visibility as it is.
    if private and existing.private is False:
        raise NumeracyError(
            f"{staged.repo_id} already exists and is public, so nothing was uploaded. "
            "Make it private in its settings, or choose another name."
        )
    names = {each.rfilename for each in existing.siblings or []}
    outdated = _outdated(api, staged, names)
    if others := sorted(names - {*staged.files, *outdated, ".gitattributes"}):
        if staged.kind == "model" and (loaded := [name for name in others if name in _LOADED_WITH_A_MODEL]):
            raise NumeracyError(
                f"{staged.repo_id} has {' and '.join(loaded)} from an earlier model, which would be loaded with this "
                "one, so nothing was uploaded. Delete them on the Hub, or choose another name."
            )
        named = first_few(others)
        _logger.warning("%s has files on the Hub that are not staged, and they stay there: %s", staged.repo_id, named)
    if outdated:
        _logger.info("%s will lose what is no longer staged: %s", staged.repo_id, first_few(outdated))
    return outdated


def _outdated(api: HfApi, staged: Staged, names: set[str]) -> list[str]:
    """Those of a repository's files that we uploaded and no longer write, unless someone has changed them since."""
    # A dataset's manifest lists its files too.
    listing = next((name for name in (INVENTORY, MANIFEST) if name in names), None)
    if listing is None or names <= {*staged.files, ".gitattributes"}:
        return []
    with tempfile.TemporaryDirectory() as cache:

        def fetched(name: str) -> Path:
            return Path(api.hf_hub_download(staged.repo_id, name, repo_type=staged.kind, cache_dir=cache))

        ours = read_record(fetched(listing))["files"]
        unstaged = sorted(names & ours.keys() - staged.files.keys())
        found: list[Any] = api.get_paths_info(staged.repo_id, unstaged, repo_type=staged.kind) if unstaged else []
        checksums = {each.path: each.lfs.sha256 if each.lfs else file_sha256(fetched(each.path)) for each in found}
    return [name for name, checksum in checksums.items() if checksum == ours[name]]


@contextmanager
def _explained(staged: Staged, done: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except NumeracyError:
        raise
    except Exception as error:  # The client raises several unrelated types, and wraps some in others.
        progress = f"Already uploaded: {', '.join(done)}." if done else "Nothing else was uploaded."
        raise NumeracyError(
            f"Cannot upload {staged.repo_id}. {_cause(error, staged)} {progress} Running this again is safe."
        ) from error


def _cause(error: Exception, staged: Staged) -> str:
    causes, (owner, _, name) = causes_of(error), staged.repo_id.partition("/")
    refusal = next((cause for cause in causes if isinstance(cause, HfHubHTTPError)), None)
    if refusal is None:
        if any(_is_network_fault(cause) for cause in causes):
            return "The connection to the Hub failed. Check the network."
        if isinstance(error, JSONDecodeError):  # The client reads one reply before it looks at its status.
            return "The Hub sent an error page, as it does at its rate limit. Wait a few minutes."
        return " ".join(str(error).split()).rstrip(".") + "."
    status, said = refusal.response.status_code, (refusal.server_message or "").strip().rstrip(".")
    if status == 401:
        return "The Hub does not accept the token. Run `hf auth login`, or set HF_TOKEN to a valid one."
    if status == 402 and staged.kind == "space":
        return f"The Hub runs a Gradio Space only on a paid plan, which {owner} lacks. --skip {name} leaves it out."
    if status == 402:
        return f"The Hub allows it only on a paid plan, which {owner} lacks."
    if status == 429:
        return "The Hub's rate limit is reached. Wait a few minutes."
    if status >= 500:
        return f"The Hub has a fault of its own ({status}). Wait a few minutes."
    advice = f" Check that the token may write to {owner}." if status in (403, 404) else ""
    return f"The Hub refused it ({status}){f': {said}' if said else ''}.{advice}"


def _is_network_fault(error: BaseException) -> bool:
    # By name, since the client's HTTP library is its own affair.
    is_transport = any(kind.__name__ == "TransportError" for kind in type(error).__mro__)
    return is_transport or isinstance(error, ConnectionError | TimeoutError)
