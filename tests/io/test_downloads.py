import pytest
from huggingface_hub import constants
from support import serve

from numeracy import NumeracyError
from numeracy.io import downloads


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "cached_assets_path", lambda *parts: tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)


def test_a_download_keeps_its_name_and_is_all_that_is_there_offline(monkeypatch):
    with serve({"/a.zip": b"rows", "/b.zip": b"more"}) as address:
        file = downloads.download(f"{address}/a.zip", "drop")
        assert (file.name, file.read_bytes()) == ("a.zip", b"rows")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        assert downloads.download(f"{address}/a.zip", "drop") == file
        with pytest.raises(NumeracyError, match="HF_HUB_OFFLINE is set"):
            downloads.download(f"{address}/b.zip", "drop")


def test_a_download_that_is_cut_short_leaves_nothing(tmp_path):
    class Partial(bytes):
        def __len__(self):  # What the server promises.
            return 1000

    with serve({"/a.zip": Partial(b"rows")}) as address, pytest.raises(NumeracyError, match="closed early"):
        downloads.download(f"{address}/a.zip", "drop")
    assert list(tmp_path.iterdir()) == []
