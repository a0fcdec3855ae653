import hashlib
import re
import ssl
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pooch
import pytest

from recloop.core.errors import InputError
from recloop.data.ratings import movielens_download


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A zip file on a local server, which stands in for every named data set."""
    path = tmp_path / "tiny.zip"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("tiny/u.data", "ratings")
        file.writestr("tiny/u.item", "items")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/tiny.zip"
        tiny = movielens_download.Dataset(
            url, hashlib.sha256(path.read_bytes()).hexdigest(), "tiny/u.data", "tiny/u.item"
        )
        monkeypatch.setattr(movielens_download, "NAMED", {"tiny": tiny})
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield path
        server.shutdown()


def test_downloads_once(archive):
    files = movielens_download.fetch_dataset("tiny")
    archive.unlink()
    assert movielens_download.fetch_dataset("tiny") == files
    assert [file.read_text() for file in files] == ["ratings", "items"]


def test_a_failed_download_names_its_cause_and_a_way_round_that_works(archive):
    content = archive.read_bytes()
    archive.unlink()
    with pytest.raises(InputError, match=r"404.*tiny\.zip.*catalogue\.path") as caught:
        movielens_download.fetch_dataset("tiny")
    Path(re.search(r"save it as (\S+),", str(caught.value))[1]).write_bytes(content)
    assert movielens_download.fetch_dataset("tiny")[0].read_text() == "ratings"


def test_a_lapsed_certificate_is_named(archive, monkeypatch):
    def refuse(*_, **__):
        error = ssl.SSLCertVerificationError(1, "certificate verify failed")
        error.verify_message = "certificate has expired"
        raise error

    monkeypatch.setattr(ssl.SSLSocket, "do_handshake", refuse)
    tiny = movielens_download.NAMED["tiny"]
    movielens_download.NAMED["tiny"] = replace(tiny, url=tiny.url.replace("http:", "https:"))
    with pytest.raises(InputError, match=r"certificate was refused \(certificate has expired\)"):
        movielens_download.fetch_dataset("tiny")


def test_a_changed_archive_is_refused(archive):
    archive.write_bytes(b"something else")
    with pytest.raises(InputError, match="checksum"):
        movielens_download.fetch_dataset("tiny")
