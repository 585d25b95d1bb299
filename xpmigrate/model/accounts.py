"""Who manages each ServiceAccount, and what depends on its name."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from xpmigrate.model import kinds
from xpmigrate.model.core import POD_SPEC
from xpmigrate.model.fields import dig
from xpmigrate.model.objects import Obj, Subject
from xpmigrate.model.packages import (
    ACCOUNT_FIELDS,
    LEGACY_ACCOUNT,
    TEMPLATE_ACCOUNT,
    Package,
    is_active,
    is_runtime,
    pinned_name,
)

if TYPE_CHECKING:
    from xpmigrate.model.snapshot import Snapshot

IDENTITY_ANNOTATIONS = (
    "eks.amazonaws.com/role-arn",
    "iam.gke.io/gcp-service-account",
    "azure.workload.identity/client-id",
)
# Injected at admission, so only a pod shows them.
_POD_SIGNS = {
    "AWS_WEB_IDENTITY_TOKEN_FILE": "EKS IRSA",
    "aws-iam-token": "EKS IRSA",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "EKS Pod Identity",
    "eks-pod-identity-token": "EKS Pod Identity",
    "AZURE_FEDERATED_TOKEN_FILE": "Azure workload identity",
    "azure.workload.identity/use": "Azure workload identity",
    "vault.hashicorp.com/role": "Vault Kubernetes auth",
}
_NAME_BOUND_SOURCES = {
    "IRSA", "WebIdentity", "PodIdentity", "InjectedIdentity", "ImpersonateServiceAccount", "OIDCTokenFile",
    "Kubernetes", "Upbound",
}  # fmt: skip
_ACCOUNT_PATHS = (("spec",), POD_SPEC, ("spec", "jobTemplate", *POD_SPEC))


class Pin(NamedTuple):
    """An account with a fixed name that Crossplane owns, the packages that run as it, and the configs that say so."""

    account: str
    packages: list[Package]
    configs: list[Obj]

    @property
    def subjects(self) -> tuple[Subject, ...]:
        """The configs, each at the line of the name, and then the packages."""
        places = {kinds.DRC: TEMPLATE_ACCOUNT, "ControllerConfig": LEGACY_ACCOUNT}
        live = (package.obj.subject() for package in self.packages if package.obj.origin is None)
        return *(config.subject(*places[config.kind]) for config in self.configs), *live


class Accounts:
    def __init__(self, snapshot: "Snapshot") -> None:
        self._snapshot = snapshot

    @cached_property
    def pins(self) -> dict[str, Pin]:
        pins: dict[str, Pin] = {}
        for package in self._snapshot.packages:
            config = package.controller_config if package.legacy_account else package.config
            if package.pin and config:
                pin = pins.setdefault(package.pin, Pin(package.pin, [], []))
                pin.packages.append(package)
                pin.configs.extend([] if config in pin.configs else [config])
        if self._snapshot.facts.source == "manifests":
            # The package may be elsewhere: in a template, in chart values, or a dependency.
            for config in self._snapshot.all(kinds.DRC):
                if (name := pinned_name(config)) and config not in pins.setdefault(name, Pin(name, [], [])).configs:
                    pins[name].configs.append(config)
        return dict(sorted(pins.items()))

    @cached_property
    def users(self) -> dict[str, list[Package]]:
        """The packages that run as each account."""
        users = defaultdict(list)
        for package in self._snapshot.packages:
            if package.has_runtime and package.account:
                users[package.account].append(package)
        return dict(users)

    def is_managed(self, account: str) -> bool:
        """Whether Crossplane writes this account, and would put its owner reference back."""
        return any(package.external_account is None for package in self.users.get(account, ()))

    @cached_property
    def bindings(self) -> dict[str, list[Obj]]:
        """The bindings that name each account, other than those that the RBAC manager makes again by itself."""
        found, namespace = defaultdict(list), self._snapshot.namespace
        for binding in self._snapshot.all(*kinds.BINDINGS):
            if binding.revision_owners:
                continue
            for subject in binding.each("subjects"):
                name = str(dig(subject, "name"))
                home = subject.get("namespace") or binding.namespace
                if subject.get("kind") == "ServiceAccount" and home == namespace:
                    found[name].append(binding)
                elif name.startswith(prefix := f"system:serviceaccount:{namespace}:"):
                    found[name.removeprefix(prefix)].append(binding)
        return dict(found)

    @cached_property
    def _workloads(self) -> dict[str, list[Obj]]:
        found = defaultdict(list)
        for obj in self._snapshot.local("Pod", *kinds.WORKLOADS):
            for name in filter(None, (obj.get(*path, "serviceAccountName") for path in _ACCOUNT_PATHS)):
                found[str(name)].append(obj)
        return dict(found)

    @cached_property
    def _configs(self) -> dict[str, list[Obj]]:
        found = defaultdict(list)
        for config in self._snapshot.all(kinds.DRC, "ControllerConfig"):
            for path in ACCOUNT_FIELDS:
                found[str(config.get(*path))].append(config)
        return dict(found)

    @cached_property
    def _families(self) -> dict[str, set[str]]:
        groups: dict[str, set[str]] = defaultdict(set)
        for package in self._snapshot.packages:
            groups[package.family or ""] |= package.groups
        return dict(groups)

    def identity(self, account: str, configs: list[Obj]) -> list[str]:
        """The identity annotations that the account has, or is given by its configs."""
        live = self._snapshot.find("ServiceAccount", account)
        template = ("spec", "serviceAccountTemplate", "metadata", "annotations")
        declared = (
            config.get(*template) or {} if config.kind == kinds.DRC else config.annotations for config in configs
        )
        sets = [live.annotations if live else {}, *declared]
        return [key for key in IDENTITY_ANNOTATIONS if any(key in annotations for annotations in sets)]

    def dependants(self, pin: Pin) -> tuple[str, ...]:
        """All that can be seen to trust the name. Trust that only the cloud knows of is not among it."""
        found = [f"its annotation {key}" for key in self.identity(pin.account, pin.configs)]
        found += [sign for package in pin.packages for sign in self.credentials(package)]
        found += [f"{binding.kind} {_qualified(binding)}" for binding in self.bindings.get(pin.account, ())]
        found += [f"{obj}, which runs as it" for obj in self._workloads.get(pin.account, ()) if not is_runtime(obj)]
        found += [
            f"{config}, which names it" for config in self._configs.get(pin.account, ()) if config not in pin.configs
        ]
        return tuple(dict.fromkeys([*found, *self._snapshot.facts.mentions.get(pin.account, ())]))

    def credentials(self, package: Package) -> list[str]:
        """The signs that a package authenticates by its account's name, other than on the account itself."""
        on_pod = (f"{sign}, on the pod of {package.name}" for sign in _pod_signs(package))
        return [*on_pod, *self._provider_configs(package)]

    def _provider_configs(self, package: Package) -> list[str]:
        groups = self._families[package.family] if package.family else package.groups
        words = package.image.path.rpartition("/")[2].split("-")
        found = []
        for config in self._snapshot.all(kinds.PROVIDER_CONFIG) if package.kind == "Provider" else ():
            # Without a revision to list its CRDs, provider-aws-s3 is taken to read those of aws.upbound.io.
            is_its_own = config.group in groups if groups else config.group.partition(".")[0] in words
            if is_its_own:
                blocks = [
                    config.get("spec", "credentials"),
                    config.get("spec", "identity"),
                    *config.each("spec", "credentials"),
                ]
                sources = sorted({str(dig(block, "source")) for block in blocks} & _NAME_BOUND_SOURCES)
                found += [f"{config.kind} {_qualified(config)} ({config.group}), source {source}" for source in sources]
        return found

    def holders(self, account: Obj) -> list[Obj] | None:
        """What keeps an account that a revision owns from being an orphan. None if it could never be one."""
        owners = [self._snapshot.find(owner["kind"], owner["name"]) for owner in account.revision_owners]
        if not owners or len(owners) < len(account.owners) or account.name in self.users:
            return None
        if any(
            owner and is_active(owner) and owner.name == account.name and not self._is_current(owner)
            for owner in owners
        ):
            return None
        workloads = self._workloads.get(account.name, [])
        # In a projection, the pods of packages have already moved to the accounts in `users`.
        workloads = [obj for obj in workloads if not (self._snapshot.facts.projected and is_runtime(obj))]
        return [*workloads, *self.bindings.get(account.name, ()), *self._configs.get(account.name, ())]

    def _is_current(self, revision: Obj) -> bool:
        package = self._snapshot.revision_packages.get(revision.name)
        return package is not None and package.revision_name == revision.name

    @property
    def orphans(self) -> list[Obj]:
        return [account for account in self._snapshot.local("ServiceAccount") if self.holders(account) == []]


def _qualified(obj: Obj) -> str:
    return f"{obj.namespace}/{obj.name}" if obj.namespace else obj.name


def _pod_signs(package: Package) -> list[str]:
    legacy = package.controller_config
    templates = [
        package.setting("spec", "deploymentTemplate", "spec", "template", "metadata"),
        legacy and legacy.get("spec", "metadata"),
    ]
    names = {key for metadata in templates for part in ("labels", "annotations") for key in dig(metadata, part) or ()}
    for pod in package.pods:
        variables = (variable for container in pod.each("spec", "containers") for variable in container.get("env", ()))
        names |= {
            *pod.labels,
            *pod.annotations,
            *(item.get("name") for item in (*variables, *pod.each("spec", "volumes"))),
        }
    return sorted({sign for name, sign in _POD_SIGNS.items() if name in names})
