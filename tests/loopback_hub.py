"""A Hub on loopback, in memory: enough of it to upload, with LFS, and to download again."""

import base64
import hashlib
import json
import re
import threading
import zlib
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "loopback-write-token"
_LFS_ENDINGS = (".safetensors", ".parquet", ".png")
_ID = r"(?P<name>[^/]+/[^/]+?)"
_API = rf"/api/(?P<kind>model|dataset|space)s/{_ID}"
_WEB = rf"/(?:(?P<kind>dataset|space)s/)?{_ID}"


@dataclass
class Repository:
    private: bool
    sdk: str | None = None
    files: dict = field(default_factory=dict)
    commits: int = 0

    @property
    def sha(self):
        return hashlib.sha1(
            str(sorted((name, zlib.crc32(content)) for name, content in self.files.items())).encode()
        ).hexdigest()

    def entry(self, path):
        described = {"size": len(self.files[path]), "oid": self.oid(path)}
        lfs = {"lfs": described | {"pointerSize": 130}} if path.endswith(_LFS_ENDINGS) else {}
        return {"type": "file", "path": path} | described | lfs

    def oid(self, path):
        content = self.files[path]
        if path.endswith(_LFS_ENDINGS):
            return hashlib.sha256(content).hexdigest()
        return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


@dataclass
class Hub:
    address: str = ""
    repositories: dict = field(default_factory=dict)  # By kind and id.
    blobs: dict = field(default_factory=dict)
    blob_uploads: int = 0
    has_paid_plan: bool = True
    faults: dict = field(default_factory=dict)  # For a part of a path: a status, or "drop" to hang up.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.hub, path = self.server.hub, unquote(urlsplit(self.path).path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.is_signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        fault = next((fault for part, fault in self.hub.faults.items() if part in path), None)
        if fault == "drop":
            self.close_connection = True
            return None
        if fault:
            return self.reply({"error": "Not today"}, fault)
        for method, pattern, route in _ROUTES:
            if self.command in method and (found := re.fullmatch(pattern, path)):
                parts = found.groupdict()
                if route in _WRITING and not self.is_signed_in:
                    return self.reply({"error": "Invalid credentials"}, 401)
                if "name" not in parts:
                    return route(self, **parts)
                self.name, kind = parts.pop("name"), parts.pop("kind") or "model"
                repository = self.hub.repositories.get((kind, self.name))
                if repository is None or (repository.private and not self.is_signed_in):
                    return self.reply({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
                return route(self, repository, **parts)
        return self.missing()

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def reply(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        kind = {} if isinstance(content, bytes) else {"Content-Type": "application/json"}
        for name, value in (kind | {"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def missing(self, headers=None):
        self.reply({"error": "Entry not found"}, 404, {"X-Error-Code": "EntryNotFound"} | (headers or {}))

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        if kind == "space" and not self.hub.has_paid_plan:
            return self.reply({"error": "Payment required"}, 402)
        status = 409 if (kind, name) in self.hub.repositories else 200
        self.hub.repositories.setdefault(
            (kind, name), Repository(asked.get("visibility") == "private", asked.get("sdk"))
        )
        return self.reply({"url": f"{self.hub.address}/{'' if kind == 'model' else f'{kind}s/'}{name}"}, status)

    def validate(self):
        self.reply({})

    def preupload(self, repository):
        files = [
            {
                "path": path,
                "uploadMode": "lfs" if path.endswith(_LFS_ENDINGS) else "regular",
                "shouldIgnore": False,
                "oid": repository.oid(path) if path in repository.files else None,
            }
            for path in (each["path"] for each in json.loads(self.body)["files"])
        ]
        self.reply({"files": files})

    def lfs_batch(self, repository):
        objects = json.loads(self.body)["objects"]
        for each in objects:
            if each["oid"] not in self.hub.blobs:
                each["actions"] = {"upload": {"href": f"{self.hub.address}/blobs/{each['oid']}"}}
        self.reply({"transfer": "basic", "objects": objects})

    def put_blob(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            return self.reply({"error": "The content does not match its hash"}, 400)
        self.hub.blobs[oid] = self.body
        self.hub.blob_uploads += 1
        return self.reply({})

    def commit(self, repository):
        for line in map(json.loads, self.body.splitlines()[1:]):
            file = line["value"]
            if line["key"] == "deletedFile":
                del repository.files[file["path"]]
                continue
            content = self.hub.blobs[file["oid"]] if line["key"] == "lfsFile" else base64.b64decode(file["content"])
            repository.files[file["path"]] = content
        repository.commits += 1
        self.reply(
            {"commitUrl": f"{self.hub.address}/{self.name}/commit/{repository.sha}", "commitOid": repository.sha}
        )

    def describe(self, repository):
        siblings = [{"rfilename": path} for path in repository.files]
        self.reply({"id": self.name, "sha": repository.sha, "private": repository.private, "siblings": siblings})

    def entries(self, repository, paths):
        folders = {path.rpartition("/")[0] for path in repository.files}
        return [
            repository.entry(path) if path in repository.files else {"type": "directory", "path": path, "oid": "0" * 40}
            for path in paths
            if path in repository.files or path in folders
        ]

    def tree(self, repository, folder):
        prefix = f"{folder}/" if folder else ""
        inside = [path for path in repository.files if path.startswith(prefix)]
        if "recursive=true" not in self.path.lower():
            inside = sorted({prefix + path.removeprefix(prefix).split("/")[0] for path in inside})
        return self.reply(self.entries(repository, inside)) if inside else self.missing()

    def paths_info(self, repository):
        self.reply(self.entries(repository, map(unquote, re.findall("paths=([^&]*)", self.body.decode()))))

    def download(self, repository, path):
        if path not in repository.files:
            return self.missing({"X-Repo-Commit": repository.sha})
        return self.reply(
            repository.files[path], headers={"ETag": repository.oid(path), "X-Repo-Commit": repository.sha}
        )

    def log_message(self, *arguments):
        pass


_ROUTES = [
    ("POST", "/api/repos/create", _Handler.create),
    ("POST", "/api/validate-yaml", _Handler.validate),
    ("PUT", "/blobs/(?P<oid>.+)", _Handler.put_blob),
    ("POST", f"{_API}/preupload/main", _Handler.preupload),
    ("POST", f"{_API}/commit/main", _Handler.commit),
    ("POST", f"{_API}/paths-info/[^/]+", _Handler.paths_info),
    ("POST", rf"{_WEB}\.git/info/lfs/objects/batch", _Handler.lfs_batch),
    ("GET", f"{_API}/tree/[^/]+(?:/(?P<folder>.+))?", _Handler.tree),
    ("GET", f"{_API}(?:/revision/[^/]+)?", _Handler.describe),
    ("GET HEAD", f"{_WEB}/resolve/[^/]+/(?P<path>.+)", _Handler.download),
]
_WRITING = {_Handler.create, _Handler.preupload, _Handler.commit, _Handler.lfs_batch}


@contextmanager
def running_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.hub = Hub(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.hub
        finally:
            server.shutdown()
