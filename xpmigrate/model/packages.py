"""A package with its revisions, and the runtime that Crossplane builds for it."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from xpmigrate.model import kinds
from xpmigrate.model.core import POD_SPEC, is_false
from xpmigrate.model.fields import dig
from xpmigrate.model.images import Image
from xpmigrate.model.objects import PAUSE_MARK, Obj

if TYPE_CHECKING:
    from xpmigrate.model.snapshot import Snapshot

TEMPLATE_ACCOUNT = ("spec", "serviceAccountTemplate", "metadata", "name")
TEMPLATE_POD = ("spec", "deploymentTemplate", *POD_SPEC)
POD_ACCOUNT = (*TEMPLATE_POD, "serviceAccountName")
LEGACY_ACCOUNT = ("spec", "serviceAccountName")
# Every place where a runtime config or a ControllerConfig names an account.
ACCOUNT_FIELDS = (TEMPLATE_ACCOUNT, POD_ACCOUNT, LEGACY_ACCOUNT)
TEMPLATE_DEPLOYMENT = ("spec", "deploymentTemplate", "metadata", "name")
TEMPLATE_SERVICE = ("spec", "serviceTemplate", "metadata", "name")
CONFIG_REF = ("spec", "runtimeConfigRef", "name")
PROVIDER_SELECTOR = ("spec", "selector", "matchLabels", "pkg.crossplane.io/provider")
REVISION_LABEL = "pkg.crossplane.io/revision"
RUNTIME_CONTAINER = "package-runtime"


def is_active(revision: Obj) -> bool:
    return bool(revision.get("spec", "desiredState") == "Active")


def is_runtime(workload: Obj) -> bool:
    """Whether a Deployment or a pod runs a package."""
    return bool(workload.revision_owners) or REVISION_LABEL in workload.labels


def pinned_name(config: Obj) -> str | None:
    """The account that a runtime config pins: Crossplane owns one only if the pod uses the name that it built."""
    name = config.get(*TEMPLATE_ACCOUNT)
    return str(name) if name and (config.get(*POD_ACCOUNT) or name) == name else None


class Package:
    def __init__(self, obj: Obj, snapshot: "Snapshot") -> None:
        self.obj, self._snapshot = obj, snapshot
        self.name, self.kind, self.ref = obj.name, obj.kind, obj.ref
        self.reference = str(obj.get("spec", "package") or "")

    @cached_property
    def image(self) -> Image:
        return Image.parse(self.reference)

    @cached_property
    def revisions(self) -> list[Obj]:
        return self._snapshot.owned_by(self.obj, f"{self.kind}Revision")

    @cached_property
    def current(self) -> Obj | None:
        name = self.obj.get("status", "currentRevision")
        return self._snapshot.find(f"{self.kind}Revision", name) if name else None

    @property
    def revision_name(self) -> str:
        return str(self.obj.get("status", "currentRevision") or "")

    @property
    def active(self) -> bool:
        return self.current is not None and is_active(self.current)

    @property
    def manual(self) -> bool:
        return bool(self.obj.get("spec", "revisionActivationPolicy") == "Manual")

    @property
    def guarded(self) -> bool:
        """Paused by us."""
        return PAUSE_MARK in self.obj.annotations

    @property
    def paused_by_user(self) -> bool:
        return self.obj.paused and not self.guarded

    @property
    def frozen(self) -> bool:
        """Whether a pause keeps an edit to the package from reaching its pod."""
        return self.obj.paused or bool(self.current and self.current.paused)

    @cached_property
    def has_runtime(self) -> bool:
        core = self._snapshot.core
        runtime = core and (core.flag("--package-runtime", takes_value=True) or core.env("PACKAGE_RUNTIME"))
        # Since 2.0 the setting may differ by kind: `Provider=Deployment;Function=External`.
        choices = dict(part.rpartition("=")[::2] for part in (runtime or "").split(";"))
        return self.kind != "Configuration" and choices.get(self.kind, choices.get("")) != "External"

    @cached_property
    def image_config(self) -> Obj | None:
        """The ImageConfig that overrides the package's own choice of runtime config: the longest prefix wins."""
        image = (self.current and self.current.get("status", "resolvedImage")) or self._rewritten()
        return self._best_match(image, "runtime", "configRef", "name")[1]

    def _rewritten(self) -> str:
        prefix, config = self._best_match(self.reference, "rewriteImage", "prefix")
        if config is None:
            return self.reference
        return f"{config.get('spec', 'rewriteImage', 'prefix')}{self.reference.removeprefix(prefix)}"

    def _best_match(self, image: str, *setting: str) -> tuple[str, Obj | None]:
        matches = [
            (prefix, config)
            for config in self._snapshot.all("ImageConfig")
            if config.get("spec", *setting)
            for match in config.each("spec", "matchImages")
            if isinstance(prefix := dig(match, "prefix"), str) and image.startswith(prefix)
        ]
        return max(matches, key=lambda match: len(match[0]), default=("", None))

    @cached_property
    def config_name(self) -> str | None:
        core = self._snapshot.core
        if not self.has_runtime or (core and is_false(core.flag("--enable-deployment-runtime-configs") or "")):
            return None
        if self.image_config:
            return str(self.image_config.get("spec", "runtime", "configRef", "name"))
        return str(self.obj.get(*CONFIG_REF) or "default")

    @cached_property
    def config(self) -> Obj | None:
        return self._snapshot.find(kinds.DRC, self.config_name) if self.config_name else None

    def setting(self, *path: str) -> Any:
        return self.config.get(*path) if self.config else None

    @cached_property
    def controller_config(self) -> Obj | None:
        """The ControllerConfig laid on top in 1.x. Functions ignore theirs."""
        name = self.obj.get("spec", "controllerConfigRef", "name") if self.kind == "Provider" else None
        return self._snapshot.find("ControllerConfig", name) if name else None

    @property
    def legacy_account(self) -> str | None:
        return self.controller_config.get(*LEGACY_ACCOUNT) if self.controller_config else None

    @cached_property
    def pin(self) -> str | None:
        """The fixed name of the account that Crossplane owns for this package."""
        return self.legacy_account or (pinned_name(self.config) if self.config else None)

    @cached_property
    def external_account(self) -> str | None:
        name = None if self.pin else self.setting(*POD_ACCOUNT)
        built = self.setting(*TEMPLATE_ACCOUNT) or self.revision_name
        return str(name) if name and name != built else None

    @cached_property
    def account(self) -> str:
        """The account that the package's pod should run as."""
        return self.pin or self.external_account or self.revision_name

    @cached_property
    def deployment(self) -> Obj | None:
        """The current revision's Deployment. A renamed one stays behind, so the expected name is preferred."""
        owned = self._snapshot.owned_by(self.current, "Deployment") if self.current else []
        expected = self.setting(*TEMPLATE_DEPLOYMENT) or self.revision_name
        return min(owned, key=lambda deployment: deployment.name != expected, default=None)

    @property
    def pods(self) -> list[Obj]:
        return self._snapshot.pods_by_revision.get(self.revision_name, []) if self.revision_name else []

    @property
    def is_up(self) -> bool:
        """Whether any revision has a pod at work, whatever the conditions say."""
        deployments = (d for revision in self.revisions for d in self._snapshot.owned_by(revision, "Deployment"))
        return any(deployment.get("status", "availableReplicas") for deployment in deployments)

    @property
    def awaiting_activation(self) -> bool:
        return self.obj.condition("Healthy").get("reason") == "AwaitingActivation"

    @cached_property
    def definitions(self) -> set[str]:
        """The names of the CRDs that any of its revisions ships."""
        shipped = (ref for revision in self.revisions for ref in revision.each("status", "objectRefs"))
        return {ref["name"] for ref in shipped if ref.get("kind") in (kinds.CRD, kinds.MRD)}

    @cached_property
    def groups(self) -> set[str]:
        return {name.partition(".")[2] for name in self.definitions}

    @property
    def family(self) -> str | None:
        return self.current.labels.get("pkg.crossplane.io/provider-family") if self.current else None
