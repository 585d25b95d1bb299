"""A loopback Helm repository and OCI registry, with the stand-in's chart at every version that it knows."""

import hashlib
import io
import json
import tarfile
from pathlib import Path

from .serving import Server

VERSIONS = ("1.19.3", "1.20.11", "2.0.8", "2.1.8", "2.2.4", "2.3.4", "2.4.0", "2.4.2", "2.4.3")


def _metadata(version):
    return {"apiVersion": "v2", "name": "crossplane", "version": version, "appVersion": version}


def _archive(version):
    buffer, metadata = io.BytesIO(), json.dumps(_metadata(version)).encode()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        entry = tarfile.TarInfo("crossplane/Chart.yaml")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
        archive.add(Path(__file__).parent / "chart", "crossplane")
    return buffer.getvalue()


def serve_charts():
    entries = [_metadata(version) | {"urls": [f"crossplane-{version}.tgz"]} for version in VERSIONS]
    files = {f"/crossplane-{version}.tgz": (_archive(version), {}) for version in VERSIONS}
    files["/index.yaml"] = json.dumps({"apiVersion": "v1", "entries": {"crossplane": entries}}).encode(), {}
    return _serve(files)


def serve_registry(tls):
    """The chart is `charts/crossplane`."""
    files, home = {"/v2/": (b"{}", {})}, "/v2/charts/crossplane"

    def store(folder, media_type, data, *tags):
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        for name in (digest, *tags):
            files[f"{home}/{folder}/{name}"] = data, {"Content-Type": media_type, "Docker-Content-Digest": digest}
        return {"mediaType": media_type, "digest": digest, "size": len(data)}

    for version in VERSIONS:
        config = store("blobs", "application/vnd.cncf.helm.config.v1+json", json.dumps(_metadata(version)).encode())
        chart = store("blobs", "application/vnd.cncf.helm.chart.content.v1.tar+gzip", _archive(version))
        manifest = json.dumps({"schemaVersion": 2, "config": config, "layers": [chart]}).encode()
        store("manifests", "application/vnd.oci.image.manifest.v1+json", manifest, version)
    return _serve(files, tls)


def _serve(files, tls=None):
    def respond(request):
        request.answer(200 if request.path in files else 404, *files.get(request.path, (b"", {})))

    return Server(respond, tls)
