"""The owner's whole journey: one command, and then each repository by its id."""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

import pytest
from huggingface_hub import DatasetCard, ModelCard, SpaceCard, constants
from loopback_hub import TOKEN, running_hub
from support import hub_environment, run_python

from numeracy import ask, retrofit
from numeracy.hub.publishing import our_repositories
from numeracy.models.bundled import bundled_names

ROOT = Path(__file__).resolve().parents[2]

ADAPTED = {"numeracy-bart": "facebook/bart-base", "numeracy-t5": "google-t5/t5-small"}
QUESTION = "How much is the jacket now?"
CONTEXT = "Tom bought a jacket for 80 dollars. Later, the price of the jacket rose by 65 dollars."
AS_A_STRANGER = """
import json, sys
sys.modules["numeracy"] = None
import datasets, huggingface_hub, transformers
datasets.config.USE_PARQUET_EXPORT = False  # It would ask another host.
question, context, *names = sys.argv[1:]
for name in names:
    card = huggingface_hub.ModelCard.load(f"numeracy/{name}")
    exec(card.text.split("```python")[1].split("```")[0], {})
    answer = transformers.pipeline("numeric-qa", model=f"numeracy/{name}", trust_remote_code=True)
    print(answer(question=question, context=context)["answer"])
loaded = [datasets.load_dataset("numeracy/contextual-bias-qa", config) for config in (None, "wording")]
print(json.dumps([each.num_rows for each in loaded]))
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("published")
    with running_hub() as hub:
        environment = hub_environment(hub.address, scratch) | {"HF_TOKEN": TOKEN}
        for name in ADAPTED:  # The local Hub lacks their public checkpoints, so those come from the usual cache.
            retrofit(name)
        environment["HF_HUB_CACHE"] = constants.HF_HUB_CACHE
        done = run_python("-m", "numeracy", "publish", "--to", "out", "--push", "--json", cwd=scratch, **environment)
        assert done.returncode == 0, done.stderr
        yield hub, scratch / "out/numeracy", json.loads(done.stdout)


@pytest.fixture(scope="module")
def space_folder(tmp_path_factory):
    return our_repositories("me")["me/demo"]("me/demo", tmp_path_factory.mktemp("space")).folder


@pytest.mark.slow
@pytest.mark.pretrained
def test_each_repository_goes_up_in_one_commit_as_it_was_staged(published):
    hub, staged, report = published
    kinds = dict.fromkeys([*bundled_names(), "exact-arithmetic"], "model")
    kinds |= {"contextual-bias-qa": "dataset", "demo": "space"}
    assert {each["id"]: each["type"] for each in report} == {f"numeracy/{name}": kind for name, kind in kinds.items()}
    for each in report:
        repository, folder = hub.repositories[each["type"], each["id"]], staged.parent / each["id"]
        assert (repository.commits, repository.private) == (1, False)
        assert repository.files == {name: (folder / name).read_bytes() for name in each["files"]}
    assert hub.repositories["space", "numeracy/demo"].sdk == "gradio"
    assert (staged / "calculator/model.safetensors").read_bytes() in hub.blobs.values()


@pytest.mark.slow
@pytest.mark.pretrained
def test_a_stranger_runs_the_cards_snippets_the_pipelines_and_load_dataset_by_id(published, tmp_path):
    environment = hub_environment(published[0].address, tmp_path)
    done = run_python("-c", AS_A_STRANGER, QUESTION, CONTEXT, *bundled_names(), cwd=tmp_path, **environment)
    assert done.returncode == 0, done.stderr
    *answers, rows = done.stdout.splitlines()
    expected = [ask(QUESTION, CONTEXT, model=name).text for name in bundled_names()]
    assert [line.split()[0] for line in answers] == [text for text in expected for _ in ("snippet", "pipeline")]
    assert [expected[0], *expected[3:]] == ["145"] * 3
    assert json.loads(rows) == [
        {"train": 73920, "validation": 7392, "test_iid": 7392, "test_ood": 7392},
        {"test": 7392},
    ]


@pytest.mark.parametrize("name", bundled_names())
@pytest.mark.slow
@pytest.mark.pretrained
def test_a_shipped_models_card_is_the_staged_one_and_has_its_metadata(published, name):
    card = ModelCard.load(published[1] / name / "README.md")
    assert (published[1] / name / "README.md").read_text() == (ROOT / f"model_cards/shipped/{name}.md").read_text()
    assert card.data.license == "apache-2.0"
    assert "numeracy/contextual-bias-qa" in card.data.datasets
    assert card.data.base_model == {"calculator": "sentence-transformers/all-MiniLM-L12-v2", **ADAPTED}.get(name)
    assert "test_ood" in {result.dataset_split for result in card.data.eval_results}


@pytest.mark.slow
@pytest.mark.pretrained
def test_the_shipped_datasets_card_is_the_staged_one(published):
    staged, shipped = published[1] / "contextual-bias-qa/README.md", ROOT / "model_cards/shipped/contextual-bias-qa.md"
    # The metadata's hashes depend on the release of pyarrow.
    assert DatasetCard.load(staged).text == DatasetCard.load(shipped).text, "run `make docs`"


def test_the_data_goes_first_and_the_space_last():
    names = "contextual-bias-qa", *bundled_names(), "exact-arithmetic", "demo"
    assert list(our_repositories("me")) == [f"me/{name}" for name in names]


@pytest.mark.slow
@pytest.mark.pretrained
def test_a_stranger_gets_exact_arithmetic_by_its_id(published, stock_folders, tmp_path):
    card = ModelCard.load(published[1] / "exact-arithmetic/README.md").text
    snippet = re.sub(r"HuggingFaceTB/[\w-]+", str(stock_folders["gpt2"]), card.split("```python")[1].split("```")[0])
    code = f"import sys; sys.modules['numeracy'] = None{snippet}"
    done = run_python("-c", code, cwd=tmp_path, **hub_environment(published[0].address, tmp_path))
    assert done.returncode == 0, done.stderr
    assert "47,530.2" in done.stdout


def test_the_staged_space_has_the_whole_package_but_for_its_records(space_folder):
    package = ROOT / "src/numeracy"
    files = [file for top in package.iterdir() if top.name != "results" for file in (top, *top.rglob("*"))]
    names = {file.relative_to(package).as_posix() for file in files if file.is_file() and file.suffix != ".pyc"}
    assert {"__init__.py", "modeling/expressions.py", "bundled/calculator/packed.safetensors"} < names
    missing = {name for name in names if not (space_folder / "numeracy" / name).is_file()}
    assert missing == {f"space/{file.name}" for file in space_folder.glob("[!.]*") if file.is_file()}
    assert missing == {"space/README.md", "space/app.py", "space/requirements.txt"}


@pytest.mark.slow
def test_the_staged_space_installs_starts_and_answers_in_a_clean_environment(space_folder):
    from gradio_client import Client

    card = SpaceCard.load(space_folder / "README.md").data
    [torch] = re.findall("^torch==.*", (space_folder / "requirements.txt").read_text(), re.MULTILINE)
    with tempfile.TemporaryDirectory() as scratch:  # Not `tmp_path`, which pytest keeps, since this is large.
        venv.create(f"{scratch}/env")
        python = f"{scratch}/env/bin/python"
        install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
        subprocess.run([*install, torch], check=True)  # First and alone, for the Makefile's reason.
        gradio = f"gradio[oauth,mcp]=={card.sdk_version}"  # What Spaces adds.
        subprocess.run([*install, "-r", space_folder / "requirements.txt", gradio], check=True)
        # Offline and with empty caches, so that only the staged folder can supply the package and its model.
        environment = {"HOME": scratch, "PATH": os.defpath, "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
        command = [python, card.app_file]
        with subprocess.Popen(command, cwd=space_folder, env=environment, stdout=subprocess.PIPE, text=True) as space:
            try:
                address = re.search(r"http://127\.0\.0\.1:\d+", space.stdout.readline())
                assert address, "It ended before it served. Its own error is in the captured output."
                client = Client(address[0], verbose=False, analytics_enabled=False)
                answer = client.predict(QUESTION, CONTEXT, api_name="/ask")
            finally:
                space.kill()
    assert (answer["answer"], answer["expression"]) == ("145", "80 + 65")


def test_the_space_asks_for_the_tested_version_of_every_dependency():
    def name_of(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "space/requirements.txt").read_text().splitlines()[1:]
    assert {*map(name_of, lines)} == {*map(name_of, project["dependencies"] + project["optional-dependencies"]["demo"])}
    assert {line for line in lines if not line.startswith("pydantic>=")} <= {
        *(ROOT / "constraints.txt").read_text().splitlines()
    }
    assert f"gradio=={SpaceCard.load(ROOT / 'space/README.md').data.sdk_version}" in lines
