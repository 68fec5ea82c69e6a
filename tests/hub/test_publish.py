"""Publishing a user's own models and datasets, and what can go wrong."""

import json
import shutil
import time
from pathlib import Path

import pytest
import torch
from huggingface_hub import DatasetCard, ModelCard, constants
from loopback_hub import TOKEN, running_hub
from safetensors.torch import load_file, save_file
from support import QUESTIONS, logits_of, write_csv

from numeracy import NumeracyError, retrofit, train
from numeracy.data.catalog import licence_by_path
from numeracy.data.origins import origin_of
from numeracy.data.repository import write_repository
from numeracy.dataset_scripts.built import BuiltDataset
from numeracy.hub import publishing
from numeracy.hub.private_data import anonymous, anonymous_card
from numeracy.hub.publishing import verify
from numeracy.hub.pushing import push
from numeracy.hub.staged_dataset import stage_dataset
from numeracy.hub.staged_model import stage_model
from numeracy.hub.staging import INVENTORY
from numeracy.models.loading import load_checkpoint
from numeracy.training.lora import with_lora
from numeracy.training.tasks.base import LoraTargets

QUICK = {"max_steps": 1, "max_target_tokens": 4, "score_before": False}
SECRET = "hf_" + "x" * 34


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """Always, so that no test here can reach any other Hub."""
    with running_hub() as hub:
        settings = {"ENDPOINT": hub.address, "HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_XET": True}
        # Downloads do not follow ENDPOINT.
        settings["HUGGINGFACE_CO_URL_TEMPLATE"] = hub.address + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in (settings | {"HF_TOKEN_PATH": str(tmp_path / "no-token")}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield hub


@pytest.fixture
def unverified(monkeypatch):
    """The check starts a process, which takes seconds, and has its own tests."""
    monkeypatch.setattr(publishing, "verify", lambda staged: None)


@pytest.fixture(scope="module")
def trained(stock_folders, tmp_path_factory):
    root = tmp_path_factory.mktemp("trained")
    data = write_csv(root / "questions.csv", QUESTIONS)
    train("finetune", out=root / "mine", model=str(stock_folders["t5"]), data=str(data), **QUICK)
    return root / "mine"


@pytest.fixture
def mine(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "mine")


def built_scigen(folder):
    splits = {"train": QUESTIONS[:20].copy, "validation": QUESTIONS[20:].copy}
    write_repository(BuiltDataset("scigen", {"default": splits}, {}), folder)
    return folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_users_model_goes_up_without_its_clutter_and_a_second_push_changes_nothing(cli, hub, mine, unverified):
    (mine / "checkpoints").mkdir()
    for clutter in ("optimizer.pt", "training_args.bin", "train.log", ".env", "helper.py", "checkpoints/state.json"):
        (mine / clutter).write_text(SECRET)
    edit(mine / "config.json", '"locale"', f'"cache_dir": {json.dumps(str(mine))}, "locale"')
    edit(mine / "README.md", "## Limits", "My own words.\n\n## Limits")
    for _ in range(2):
        code, out, _ = cli("publish", mine, "--repo", "me/model", "--push", "--private", "--json")
        assert code == 0
    repository = hub.repositories["model", "me/model"]
    assert (repository.commits, repository.private, hub.blob_uploads) == (1, True, 1)
    assert json.loads(out)[0]["url"] == f"{hub.address}/me/model"
    assert {"model.safetensors", "results.json", "modeling_numeracy_t5.py"} < {*repository.files}
    everything = b"".join(repository.files.values())
    assert [each for each in (SECRET, TOKEN, str(mine.parent)) if each.encode() in everything] == []
    assert b"My own words." in repository.files["README.md"]
    assert b'folder = "me/model"' in repository.files["README.md"]


def test_without_push_nothing_goes_up(cli, hub, mine, tmp_path, unverified):
    code, out, _ = cli("publish", mine, "--repo", "me/model", "--to", "staged")
    assert (code, hub.repositories) == (0, {})
    assert "Nothing was uploaded" in out
    assert torch.equal(logits_of(*load_checkpoint(tmp_path / "staged/me/model")), logits_of(*load_checkpoint(mine)))


def test_a_staged_model_that_differs_or_does_not_stand_alone_is_found_out(mine, tmp_path):
    whole, changed, broken = (stage_model(mine, f"me/{name}", tmp_path / name) for name in ("a", "b", "c"))
    weights = load_file(changed.folder / "model.safetensors")
    save_file({name: 2 * weight for name, weight in weights.items()}, changed.folder / "model.safetensors")
    edit(broken.folder / "errors.py", "from difflib", "import numeracy\nfrom difflib")
    with pytest.raises(NumeracyError, match=r"me/b has other .*weights than the original"):
        verify([whole, changed])
    with pytest.raises(NumeracyError, match=r"me/c does not load without numeracy.*Nothing was uploaded"):
        verify([broken])


@pytest.mark.parametrize(
    ("route", "fault", "message"),
    [
        ("/repos/create", 401, "does not accept the token"),
        ("/repos/create", 403, "refused it \\(403\\): Not today. Check that the token may write to me"),
        ("/preupload/", 429, "rate limit"),
        ("/commit/", 429, "rate limit"),
        ("/commit/", 503, "fault of its own"),
        ("/validate-yaml", 429, "rate limit"),
        ("/repos/create", 402, "only on a paid plan"),
        ("/api/models/", "drop", "connection to the Hub failed"),
        ("/blobs/", "drop", "connection to the Hub failed"),
        ("/commit/", "drop", "connection to the Hub failed"),
    ],
)
def test_a_fault_is_explained_and_a_second_try_finishes(hub, mine, tmp_path, monkeypatch, route, fault, message):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # The client waits between its own tries.
    staged = stage_model(mine, "me/model", tmp_path / "staged")
    hub.faults[route] = fault
    with pytest.raises(NumeracyError, match=f"Cannot upload me/model.*{message}.*again is safe"):
        push([staged], private=False)
    assert not any(repository.files for repository in hub.repositories.values())
    hub.faults.clear()
    push([staged], private=False)
    repository = hub.repositories["model", "me/model"]
    assert ([*repository.files], repository.commits, hub.blob_uploads) == ([*staged.files], 1, 1)


def test_a_fault_says_what_is_already_up(hub, mine, tmp_path):
    first, second = (stage_model(mine, f"me/{name}", tmp_path / name) for name in ("a", "b"))
    hub.faults["me/b/commit"] = 403
    with pytest.raises(NumeracyError, match=r"Cannot upload me/b.*Already uploaded: me/a\."):
        push([first, second], private=False)


def test_private_never_uploads_into_a_public_repository_and_other_files_stay(hub, mine, tmp_path, caplog):
    staged = stage_model(mine, "me/model", tmp_path / "staged")
    push([staged], private=False)
    hub.repositories["model", "me/model"].files = {"notes.txt": b"kept"}
    with pytest.raises(NumeracyError, match="already exists and is public"):
        push([staged], private=True)
    assert [*hub.repositories["model", "me/model"].files] == ["notes.txt"]
    push([staged], private=False)
    assert hub.repositories["model", "me/model"].files["notes.txt"] == b"kept"
    assert "they stay there: notes.txt" in caplog.text


def test_a_file_on_the_hub_that_would_be_loaded_with_the_model_stops_the_upload(hub, mine, tmp_path):
    staged = stage_model(mine, "me/model", tmp_path / "staged")
    push([staged], private=False)
    hub.repositories["model", "me/model"].files = {"adapter_config.json": b"{}"}
    with pytest.raises(NumeracyError, match=r"adapter_config\.json from an earlier model"):
        push([staged], private=False)
    assert [*hub.repositories["model", "me/model"].files] == ["adapter_config.json"]


def test_republishing_removes_what_we_no_longer_write_and_nothing_else(cli, hub, tmp_path, unverified):
    (tmp_path / "data").mkdir()
    for name in ("train.csv", "dev.csv", "test.csv", "LICENSE", "NOTICE"):
        (tmp_path / "data" / name).write_text(f"a,b\n{name},y\n")
    assert cli("publish", "data", "--repo", "me/data", "--push")[0] == 0
    repository = hub.repositories["dataset", "me/data"]
    theirs = dict.fromkeys(("NOTICE", "default/validation.parquet", "default/extra.parquet"), b"Put here on the Hub.")
    repository.files |= theirs
    for name in ("dev.csv", "test.csv", "LICENSE", "NOTICE"):
        (tmp_path / "data" / name).unlink()
    for _ in range(2):
        assert cli("publish", "data", "--repo", "me/data", "--push")[0] == 0
    assert {*repository.files} == {"README.md", "numeracy_dataset.json", "default/train.parquet", INVENTORY, *theirs}
    assert (repository.commits, theirs.items() <= repository.files.items()) == (2, True)


def test_a_manifest_also_tells_which_files_are_ours(hub, questions_csv, tmp_path):
    push([stage_dataset(built_scigen(tmp_path / "built"), "me/data", tmp_path / "first")], private=False)
    files = hub.repositories["dataset", "me/data"].files
    del files[INVENTORY]
    push([stage_dataset(questions_csv, "me/data", tmp_path / "second")], private=False)
    assert [name for name in files if name.endswith(".parquet")] == ["default/train.parquet"]


def test_a_space_that_needs_a_paid_plan_is_explained_and_can_be_left_out(cli, hub, unverified):
    chosen = ["publish", "--org", "me", "--only", "demo", "--only", "exact-arithmetic", "--push"]
    hub.has_paid_plan = False
    code, _, error = cli(*chosen)
    said = (
        "Space only on a paid plan, which me lacks. --skip demo leaves it out. Already uploaded: me/exact-arithmetic."
    )
    assert (code, said in " ".join(error.split())) == (1, True), error
    assert cli(*chosen, "--skip", "demo")[0] == 0
    assert {key: each.commits for key, each in hub.repositories.items()} == {("model", "me/exact-arithmetic"): 1}


def test_a_missing_token_stops_it_before_any_work(cli, mine, tmp_path, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    code, _, error = cli("publish", mine, "--repo", "me/model", "--to", "staged", "--push")
    assert (code, "hf auth login" in error, (tmp_path / "staged").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (SECRET, "an access token"),
        (TOKEN, "an access token"),
        *((path, "a local path") for path in ("/home/ada/x", r"C:\Users\ada")),
    ],
)
def test_a_card_with_something_private_is_refused_without_repeating_it(mine, tmp_path, text, what):
    edit(mine / "README.md", "## Limits", f"See https://example.org/home/page.\n\n## Limits\n{text}")
    line = (mine / "README.md").read_text().splitlines().index(text) + 1
    with pytest.raises(NumeracyError, match=f"README.md, line {line} holds {what}") as refusal:
        stage_model(mine, "me/model", tmp_path / "staged")
    assert text not in str(refusal.value)
    assert not (tmp_path / "staged").exists()


def test_staging_replaces_only_what_it_staged(mine, tmp_path):
    for _ in range(2):
        stage_model(mine, "me/model", tmp_path / "staged")
    (tmp_path / "staged/README.md").write_text("Mine.")
    for folder in (tmp_path / "staged", mine):
        with pytest.raises(NumeracyError, match="would be lost"):
            stage_model(mine, "me/model", folder)
    assert (tmp_path / "staged/README.md").read_text() == "Mine."


def test_an_adapter_is_merged_and_a_model_without_a_record_gets_a_card(stock_folders, tmp_path):
    for part in retrofit(stock_folders["bart"]):
        part.save_pretrained(tmp_path / "base")
    base, tokenizer = load_checkpoint(tmp_path / "base")
    adapted = with_lora(base, LoraTargets("SEQ_2_SEQ_LM"), 2)
    for weight in (weight for weight in adapted.parameters() if weight.requires_grad):
        torch.nn.init.normal_(weight, std=0.1)
    adapted.save_pretrained(tmp_path / "adapter")
    staged = stage_model(tmp_path / "adapter", "me/model", tmp_path / "staged", "mit")
    assert not [name for name in staged.files if "adapter" in name]
    torch.testing.assert_close(
        logits_of(*load_checkpoint(staged.folder)), logits_of(adapted, tokenizer), atol=1e-4, rtol=0
    )
    card = ModelCard.load(staged.folder / "README.md")
    assert (card.data.license, "without a record" in card.text) == ("mit", True)


def test_noncommercial_data_binds_every_later_model(stock_folders, questions_csv, tmp_path):
    data, first, second = built_scigen(tmp_path / "renamed"), tmp_path / "first", tmp_path / "second"
    train("finetune", out=first, model=str(stock_folders["t5"]), data=str(data / "default/train.parquet"), **QUICK)
    train("finetune", out=second, model=str(first), data=str(questions_csv), **QUICK)
    card = ModelCard.load(stage_model(second, "me/model", tmp_path / "staged").folder / "README.md")
    assert (card.data.license, "non-commercial use only" in card.text) == ("cc-by-nc-sa-4.0", True)
    with pytest.raises(NumeracyError, match=r"from scigen, which is for non-commercial use only.*published as mit"):
        stage_model(second, "me/model", tmp_path / "staged", "mit")
    edit(second / "README.md", "license: cc-by-nc-sa-4.0", "license: apache-2.0")
    with pytest.raises(NumeracyError, match=r"cannot be published as apache-2\.0"):
        stage_model(second, "me/model", tmp_path / "staged")


def test_noncommercial_data_and_what_is_mined_from_it_keep_their_licence(cli, tmp_path):
    pairs = [{"source": f"<R> <C> F1 <R> <C> 7{n}.5", "target": f"Its F1 is 7{n}.5 here."} for n in range(3)]
    write_repository(BuiltDataset("scigen", {"default": {"train": pairs.copy}}, {}), tmp_path / "built")
    assert cli("data", "inferable-numbers", "--path", "built", "--out", "mined")[0] == 0
    for folder in (tmp_path / "built", tmp_path / "mined"):
        staged = stage_dataset(folder, "me/data", tmp_path / "staged")
        assert DatasetCard.load(staged.folder / "README.md").data.license == "cc-by-nc-sa-4.0"
        edit(folder / "README.md", "license: cc-by-nc-sa-4.0", "license: mit")
        for part in (folder / "default", folder / "default/train.parquet"):
            with pytest.raises(NumeracyError, match="non-commercial"):
                stage_dataset(part, "me/data", tmp_path / "staged", "mit")
        with pytest.raises(NumeracyError, match="non-commercial"):
            stage_dataset(folder, "me/data", tmp_path / "staged")


def test_a_runs_card_names_its_bases_licence_and_its_scores(stock_folders, questions_csv, tmp_path):
    base = shutil.copytree(stock_folders["t5"], tmp_path / "base")
    (base / "README.md").write_text("---\nlicense: mit\n---\n")
    record = train("finetune", out=tmp_path / "out", model=str(base), data=str(questions_csv), **QUICK)
    card = ModelCard.load(tmp_path / "out/README.md")
    scores = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert (card.data.license, card.data.base_model) == ("mit", None)
    assert scores["mae"] == pytest.approx(record["metrics"]["validation"]["mae"], rel=1e-3)


def test_a_noncommercial_card_binds_its_files_and_its_model_and_a_like_name_does_not(mine, tmp_path):
    (mine / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    assert origin_of(write_csv(mine / "train.csv", QUESTIONS)).licence == "cc-by-nc-4.0"
    with pytest.raises(NumeracyError, match="non-commercial"):
        stage_model(mine, "me/model", tmp_path / "staged", "mit")
    assert [licence_by_path(Path(path)) for path in ("/a/Dropbox/mine", "/a/b/scigen_pairs")] == [
        None,
        "cc-by-nc-sa-4.0",
    ]


def test_a_card_that_the_hub_refuses_creates_no_repository(hub, mine, tmp_path):
    hub.faults["/validate-yaml"] = 400
    with pytest.raises(NumeracyError, match=r"refuses the card of me/model, so nothing was created.*Not today"):
        push([stage_model(mine, "me/model", tmp_path / "staged")], private=False)
    assert hub.repositories == {}


def test_the_names_of_data_files_and_rows_stay_out(stock_folders, tmp_path):
    rows = [row | {"id": f"patient-{n}"} for n, row in enumerate(QUESTIONS)]
    rows += [{**rows[0], "id": f"patient-x{n}", "context": f"It is {n} or 2.", "answer": "977.13"} for n in range(5)]
    (tmp_path / "acme").mkdir()
    write_csv(tmp_path / "acme/train.csv", rows)
    mix = {str(write_csv(tmp_path / "acme [q3].csv", rows)): 4}
    settings = QUICK | {"max_target_tokens": 32, "data": str(tmp_path / "acme"), "mix": mix, "validation_mix": mix}
    record = train("finetune", out=tmp_path / "run", model=str(stock_folders["t5"]), **settings)
    assert "patient-x" in str(record["training"]["unexplained_rows"])
    edit(tmp_path / "run/README.md", "## Limits", "My own words.\n\n## Limits")
    staged = stage_model(tmp_path / "run", "me/model", tmp_path / "staged")
    for name in ("README.md", "results.json", "config.json"):
        assert [word for word in ("acme", "patient") if word in staged.files[name].read_text()] == [], name
    card = ModelCard.load(staged.folder / "README.md")
    assert (card.data.eval_results[0].dataset_name, "My own words." in card.text) == ("private-data", True)
    assert json.loads((tmp_path / "run/results.json").read_text()) == record
    (staged.folder / "README.md").unlink()
    again = stage_model(staged.folder, "me/model", tmp_path / "again").files["README.md"].read_text()
    assert f"of which {len(record['training']['unexplained_rows'])} were" in again


def test_public_names_and_plain_words_stay():
    stage = {"recipe": {"data": "data", "sheet": "Payroll", "pretraining": {"data": "a.csv"}}}
    record, aliases = anonymous({"recipe": {"data": "drop", "mix": {"org/set": 1}}, "pretraining": stage})
    assert record["recipe"] == {"data": "drop", "mix": {"org/set": 1}}
    assert record["pretraining"]["recipe"] == {
        "data": "private-data",
        "sheet": None,
        "pretraining": {"data": "private-data-2"},
    }
    text = "Trained on {}. It has seen no other data.\n**It is for non-commercial use only**, as {} is.\n"
    assert anonymous_card(text.format("data", "data"), aliases) == text.format("private-data", "private-data")


def staged_licence(tmp_path, card, licence=None):
    (tmp_path / "data").mkdir(exist_ok=True)
    (tmp_path / "data/train.csv").write_text("a,b\nx,y\n")
    (tmp_path / "data/README.md").write_text(card)
    stage_dataset(tmp_path / "data", "me/data", tmp_path / "staged", licence)
    return DatasetCard.load(tmp_path / "staged/README.md").data.license


CUSTOM = {"license_name": "acme-terms", "license_link": "https://example.org/terms"}


def card_with(licence):
    details = "".join(f"{key}: {value}\n" for key, value in CUSTOM.items()) * (licence == "other")
    return f"---\nlicense: {licence}\n{details}---\n"


@pytest.mark.parametrize("licence", ["odbl", "cdla-sharing-1.0", "fair-noncommercial-research-license", "other"])
def test_a_datasets_licence_is_never_loosened(tmp_path, licence):
    assert staged_licence(tmp_path, card_with(licence)) == licence
    (tmp_path / "data/more/test").mkdir(parents=True)
    deep = shutil.copy(tmp_path / "data/train.csv", tmp_path / "data/more/test/rows.csv")
    for source in (tmp_path / "data", tmp_path / "data/train.csv", deep):
        with pytest.raises(NumeracyError, match=f"cannot be published as mit. Keep the licence {licence}"):
            stage_dataset(source, "me/data", tmp_path / "staged", "mit")
        card = DatasetCard.load(stage_dataset(source, "me/data", tmp_path / "staged").folder / "README.md").data
        assert (card.license, CUSTOM.items() <= card.to_dict().items()) == (licence, licence == "other")


def test_a_lax_licence_may_be_tightened_and_a_cards_misspelt_one_is_refused(tmp_path):
    assert staged_licence(tmp_path, card_with("cc-by-4.0"), "cc-by-sa-4.0") == "cc-by-sa-4.0"
    with pytest.raises(NumeracyError, match=r"Keep the licence cc-by-4\.0"):
        staged_licence(tmp_path, card_with("cc-by-4.0"), "cc0-1.0")
    with pytest.raises(NumeracyError, match="non-commercial"):
        staged_licence(tmp_path, "\ufeff" + card_with("cc-by-nc-4.0"), "mit")
    with pytest.raises(NumeracyError, match=r"Did you mean apache-2\.0"):
        staged_licence(tmp_path, card_with("apache2"))
    assert staged_licence(tmp_path, card_with("apache2"), "apache-2.0") == "apache-2.0"


def test_a_model_keeps_its_bases_own_terms_beside_those_of_its_data(stock_folders, tmp_path):
    base, data = shutil.copytree(stock_folders["t5"], tmp_path / "base"), built_scigen(tmp_path / "built")
    (base / "README.md").write_text(card_with("other"))
    train("finetune", out=tmp_path / "out", model=str(base), data=str(data), **QUICK)
    card = ModelCard.load(stage_model(tmp_path / "out", "me/model", tmp_path / "staged").folder / "README.md").data
    assert (card.license, CUSTOM.items() <= card.to_dict().items()) == (["cc-by-nc-sa-4.0", "other"], True)
    with pytest.raises(NumeracyError, match="from base, which is under other"):
        stage_model(tmp_path / "out", "me/model", tmp_path / "staged", "cc-by-nc-sa-4.0")


def test_another_built_dataset_is_not_replaced(questions_csv, tmp_path):
    with pytest.raises(NumeracyError, match="would be lost"):
        stage_dataset(questions_csv, "me/data", built_scigen(tmp_path / "built"))
    stage_dataset(tmp_path / "built", "me/data", tmp_path / "built")


def test_a_dataset_with_a_token_or_with_edited_rows_is_refused(tmp_path):
    write_csv(tmp_path / "rows.csv", [QUESTIONS[0] | {"context": f"Use {SECRET}."}])
    with pytest.raises(NumeracyError, match="access token in the column 'context'"):
        stage_dataset(tmp_path / "rows.csv", "me/data", tmp_path / "staged")
    (built_scigen(tmp_path / "built") / "default/train.parquet").write_bytes(b"")
    with pytest.raises(NumeracyError, match="not as it was built"):
        stage_dataset(tmp_path / "built", "me/data", tmp_path / "staged")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mine"], "--repo OWNER/NAME"),
        (["--repo", "me/model"], "Name the folder"),
        (["mine", "--repo", "model"], "no repository id"),
        (["mine", "--repo", "../model", "--to", "out"], "no repository id"),
        (["--only", "calculater"], "Did you mean 'calculator'?"),
        (["--only", "demo", "--skip", "demo"], "leaves no repository"),
        (["mine", "--repo", "me/model", "--skip", "demo"], "numeracy's own repositories"),
        (["--org", "a/b"], "no repository id"),
        (["nowhere", "--repo", "me/model"], "no folder nowhere"),
        (["empty", "--repo", "me/model"], "neither a model"),
        (["unfinished", "--repo", "me/model"], "has not finished"),
        (["unfinished/checkpoints/checkpoint-2", "--repo", "me/model"], "has not finished"),
        (
            ["mine", "--repo", "me/model", "--license", "MIT License"],
            "no licence id that the Hub accepts. Did you mean mit?",
        ),
        (["mine", "--repo", "me/model", "--license", "apache2"], "Did you mean apache-2.0?"),
        (["mine", "--repo", "me/model", "--license", "cc-by-nc"], "Did you mean cc-by-nc-4.0?"),
        (["mine", "--repo", "me/model", "--license", "proprietary"], "Use other"),
        (["calculator", "--repo", "me/model"], "neither a model"),
        (["stock", "--repo", "me/model"], "stock t5 model"),
    ],
)
def test_bad_arguments_are_explained(cli, mine, stock_folders, tmp_path, arguments, message):
    for folder in ("empty", "calculator", "unfinished/checkpoints/checkpoint-2"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "unfinished/checkpoints/run.json").touch()
    (tmp_path / "stock").symlink_to(stock_folders["t5"])
    code, _, error = cli("publish", *arguments)
    assert (code, message in error) == (1, True), error
