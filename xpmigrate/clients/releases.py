"""Helm's release records, read from their Secrets so that planning needs no helm."""

import base64
import gzip
import json
import zlib
from typing import NamedTuple

import msgspec

from xpmigrate.clients.cluster import Cluster
from xpmigrate.model.errors import XpmigrateError
from xpmigrate.model.fields import Json, dig
from xpmigrate.model.kinds import KINDS
from xpmigrate.model.objects import Ref


class Revision(NamedTuple):
    secret: Json
    record: Json

    @property
    def number(self) -> int:
        return int(self.record["version"])

    @property
    def status(self) -> str:
        return str(dig(self.record, "info", "status"))

    @property
    def chart(self) -> str:
        return str(dig(self.record, "chart", "metadata", "name"))

    @property
    def version(self) -> str:
        return str(dig(self.record, "chart", "metadata", "version"))

    @property
    def app_version(self) -> str:
        return str(dig(self.record, "chart", "metadata", "appVersion") or "")

    @property
    def has_subcharts(self) -> bool:
        return bool(dig(self.record, "chart", "metadata", "dependencies"))

    @property
    def values(self) -> Json:
        """What the user supplied, secrets included."""
        return self.record.get("config") or {}

    @property
    def server_side(self) -> bool:
        return self.record.get("apply_method") == "ssa"

    @property
    def manifest(self) -> str:
        """What Helm applied, after any post-renderer."""
        return str(self.record.get("manifest") or "")

    def chart_files(self) -> dict[str, bytes]:
        """The chart that was installed, which its repository may no longer have."""
        chart = self.record["chart"]
        stored = (*(chart.get("templates") or ()), *(chart.get("files") or ()))
        return {
            "Chart.yaml": msgspec.json.encode(chart["metadata"]),
            "values.yaml": msgspec.json.encode(chart.get("values") or {}),
            **{file["name"]: base64.b64decode(file.get("data") or "") for file in stored},
        }


def history(cluster: Cluster, namespace: str, name: str, newest_only: bool = False) -> list[Revision]:
    """A release's revisions, newest first."""
    labels = f"owner=helm,name={name}{',status!=superseded' if newest_only else ''}"
    secrets = cluster.list(KINDS["Secret"], namespace, labels=labels).items
    secrets.sort(key=lambda secret: -int(secret["metadata"]["labels"].get("version", 0)))
    return [_decode(secret) for secret in secrets[: 1 if newest_only else None]]


def _decode(secret: Json) -> Revision:
    try:
        return Revision(
            secret, msgspec.json.decode(gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"]))))
        )
    except (KeyError, ValueError, OSError, EOFError, zlib.error, msgspec.DecodeError):
        raise XpmigrateError(f"the Secret {secret['metadata']['name']} is not a readable Helm release") from None


def mark_failed(cluster: Cluster, revision: Revision) -> None:
    """Close a revision that a killed Helm left pending. Helm's own way out is a rollback, which here is a downgrade."""
    info = {**revision.record["info"], "status": "failed", "description": "Helm was interrupted"}
    payload = base64.b64encode(base64.b64encode(gzip.compress(json.dumps({**revision.record, "info": info}).encode())))
    metadata = revision.secret["metadata"]
    patch = {
        "metadata": {"resourceVersion": metadata["resourceVersion"], "labels": {"status": "failed"}},
        "data": {"release": payload.decode()},
    }
    cluster.write("PATCH", cluster.path_of(Ref("Secret", metadata["name"], metadata["namespace"])), patch)
