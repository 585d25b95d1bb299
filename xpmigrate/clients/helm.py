"""Helm 3 and 4, aimed at the same cluster as the same user as we are."""

import io
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from xpmigrate.clients.kubeconfig import Access
from xpmigrate.model.commands import chart_arguments
from xpmigrate.model.errors import StepError, TemporaryError, XpmigrateError
from xpmigrate.model.fields import Json
from xpmigrate.model.redaction import scrub
from xpmigrate.model.text import shorten

_TEMPORARY = (
    "connection refused", "connection reset", "i/o timeout", "EOF", "cluster unreachable", "too many requests",
    "another operation", "the server is currently unable", "Internal error occurred", "an error on the server",
    "the object has been modified", "release: already exists", "TLS handshake timeout",
)  # fmt: skip


class Helm:
    def __init__(self, access: Access, namespace: str, timeout: float) -> None:
        program = shutil.which("helm")
        if program is None:
            raise XpmigrateError("helm is not on the PATH. Install Helm 3 or 4, or pass --core external")
        self._program, self._timeout = program, timeout
        selection = access.selection
        self._target = [f"--namespace={namespace}", *(f"--kube-as-group={group}" for group in selection.as_groups)]
        options = {
            "kubeconfig": selection.kubeconfig,
            "kube-context": access.context,
            "kube-as-user": selection.as_user,
        }
        self._target += [f"--{name}={value}" for name, value in options.items() if value]
        self._folder = tempfile.TemporaryDirectory(prefix="xpmigrate-")

    def _run(self, *arguments: str, values: Json | None = None, hide: Json | None = None) -> str:
        # These variables would override the kubeconfig, and send Helm somewhere else than we go.
        env = {name: value for name, value in os.environ.items() if not name.startswith(("HELM_KUBE", "HELM_DRIVER"))}
        # Output goes to files and Helm gets a session of its own: neither Ctrl-C nor our death cuts it off part-way.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            stdin.write(json.dumps(values or {}, ensure_ascii=False).encode())
            stdin.seek(0)
            command = [self._program, *arguments]
            with subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=stderr, env=env, start_new_session=True
            ) as helm:
                try:
                    helm.wait(self._timeout)
                except subprocess.TimeoutExpired:
                    helm.terminate()
                    try:
                        helm.wait(10)
                    except subprocess.TimeoutExpired:
                        helm.kill()
                    raise TemporaryError(f"helm {arguments[0]} did not finish in {self._timeout:.0f}s") from None
            stdout.seek(0)
            stderr.seek(0)
            if helm.returncode == 0:
                return stdout.read().decode(errors="replace")
            said = scrub(stderr.read().decode(errors="replace"), hide or values, {})
        message = (
            f"helm {arguments[0]} failed: {shorten(said[max(said.find('Error: '), 0) :].removeprefix('Error: '), 600)}"
        )
        temporary = helm.returncode < 0 or any(text in said for text in _TEMPORARY)
        raise (TemporaryError if temporary else StepError)(message)

    def pull(self, repository: str, chart: str, version: str) -> Path:
        """The chart's archive. It is fetched once, so that what was rendered beforehand is what gets installed."""
        folder = Path(self._folder.name) / version
        if not any(folder.glob("*.tgz")):
            folder.mkdir(exist_ok=True)
            self._run("pull", *chart_arguments(repository, chart), f"--version={version}", f"--destination={folder}")
        return next(folder.glob("*.tgz"))

    def pack(self, files: dict[str, bytes]) -> Path:
        """A chart as an archive, so that no name from a cluster becomes a path on this machine."""
        path = Path(self._folder.name) / "packed.tgz"
        with tarfile.open(path, "w:gz") as archive:
            for name, data in files.items():
                entry = tarfile.TarInfo(f"chart/{name}")
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
        return path

    def render(self, release: str, archive: Path, values: Json) -> str:
        flags = ["--values=-", "--is-upgrade", "--no-hooks"]
        return self._run("template", release, str(archive), *flags, *self._target, values=values)

    def upgrade(self, release: str, archive: Path, values: Json, server_side: bool) -> None:
        # No --wait: our own gate knows more, fails sooner, and leaves the release pending for less time.
        flags = ["--reset-values", "--values=-", *self._apply_flags(server_side)]
        self._run("upgrade", release, str(archive), *flags, *self._target, values=values)

    def rollback(self, release: str, revision: int, values: Json, server_side: bool) -> None:
        self._run("rollback", release, str(revision), *self._apply_flags(server_side), *self._target, hide=values)

    def _apply_flags(self, server_side: bool) -> list[str]:
        """Helm 3 overwrites a chart's field that was edited by hand. Helm 4, applying server-side, must be told to."""
        return ["--force-conflicts"] if server_side and not self._run("version", "--short").startswith("v3") else []
