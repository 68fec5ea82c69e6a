"""The commands that show the work to others: `publish` and `demo`."""

import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from numeracy.cli import output
from numeracy.cli.options import Json, Sheet, TrustRemoteCode
from numeracy.modeling.errors import NumeracyError


def publish(
    folder: Annotated[
        Path | None, typer.Argument(help="Your model or dataset. Default: numeracy's models, dataset and demo.")
    ] = None,
    repo: Annotated[str | None, typer.Option(help="The id for your folder, as OWNER/NAME.")] = None,
    to: Annotated[Path | None, typer.Option(help="Keep each staged repository here, as OWNER/NAME.")] = None,
    org: Annotated[str | None, typer.Option(help="The owner of numeracy's repositories. Default: numeracy.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Take this one of numeracy's repositories. Repeatable.")
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave out this one, such as demo. Repeatable.")
    ] = None,
    push: Annotated[bool, typer.Option("--push", help="Upload to the Hub. Nothing else does.")] = False,
    private: Annotated[bool, typer.Option("--private", help="Upload to private repositories.")] = False,
    licence: Annotated[
        str | None, typer.Option("--license", help="The licence for your folder, such as mit. Default: its card's.")
    ] = None,
    sheet: Sheet = None,
    json: Json = False,
) -> None:
    """Stage repositories for the Hub, check that they work without numeracy, and with --push upload them."""
    given = [flag for flag, value in {"repo": repo, "license": licence, "sheet": sheet}.items() if value]
    if folder is None and given:
        raise NumeracyError(f"--{given[0]} is for a folder of your own. Name the folder first.")
    if folder is not None and (org or not repo):
        raise NumeracyError(f"Say where {folder} goes with --repo OWNER/NAME{', and leave out --org' * bool(org)}.")
    if folder is not None and (only or skip):
        raise NumeracyError(f"--only and --skip choose among numeracy's own repositories. Leave them or {folder} out.")

    from numeracy.hub import publishing, pushing
    from numeracy.model_cards.cards import ORGANISATION

    if folder is not None and repo:
        plan = publishing.own_repository(folder, repo, licence, sheet)
    else:
        plan = publishing.our_repositories(ORGANISATION if org is None else org, only or (), skip or ())
    if push:
        pushing.check_access()
    with tempfile.TemporaryDirectory() as scratch:
        staged = publishing.stage(plan, to or Path(scratch))
        addresses = pushing.push(staged, private=private) if push else {}
        report: list[dict[str, Any]] = [
            {
                "id": each.repo_id,
                "type": each.kind,
                "folder": str(each.folder) if to else None,
                "files": list(each.files),
                "bytes": sum(file.stat().st_size for file in each.files.values()),
                "url": addresses.get(each.repo_id),
            }
            for each in staged
        ]
    if json:
        output.print_json(report)
        return
    rows = [
        [each["id"], each["type"], str(len(each["files"])), f"{each['bytes'] / 1e6:.1f}", each["url"] or each["folder"]]
        for each in report
    ]
    header = ["Repository", "Type", "Files", "MB", "Where"]
    output.print_table([row if push or to else row[:-1] for row in (header, *rows)], align="left")
    if not push:
        print("Nothing was uploaded. Add --push for that" + ("." if to else ", or --to DIR to look at the files."))


def demo(
    model: Annotated[str | None, typer.Option(help="Add your checkpoint: a folder or a Hub id.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 lets anyone in.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 7860.")] = None,
    trust_remote_code: TrustRemoteCode = False,
    json: Json = False,
) -> None:
    """Start the demo, for a browser."""
    if not all(map(find_spec, ("gradio", "mcp"))):
        raise NumeracyError('The demo needs Gradio and mcp. Run pip install ".[demo]" in the clone.')

    from numeracy.space.demo import start

    running, address = start(model, host=host, port=port, trust_remote_code=trust_remote_code)
    if json:
        output.print_json({"url": address})
    else:
        print(f"The demo is at {address} until you press Ctrl-C.", flush=True)
    running.block_thread()
