"""The kinds that xpmigrate reads, and the collections that a snapshot sorts objects into."""

from collections.abc import Iterable
from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    group: str
    version: str
    plural: str
    namespaced: bool = False

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def resource(self) -> str:
        """The name that kubectl takes, which is also the name of the CRD."""
        return f"{self.plural}.{self.group}" if self.group else self.plural


PKG = "pkg.crossplane.io"
EXTENSIONS = "apiextensions.crossplane.io"
_RBAC = "rbac.authorization.k8s.io"
_ADMISSION = "admissionregistration.k8s.io"

PACKAGES = ("Provider", "Function", "Configuration")
REVISIONS = tuple(f"{kind}Revision" for kind in PACKAGES)
BINDINGS = ("ClusterRoleBinding", "RoleBinding")
WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob")
DRC = "DeploymentRuntimeConfig"
CRD = "CustomResourceDefinition"
XRD = "CompositeResourceDefinition"
MRD = "ManagedResourceDefinition"
MRAP = "ManagedResourceActivationPolicy"
POLICY = "ValidatingAdmissionPolicy"
POLICY_BINDING = "ValidatingAdmissionPolicyBinding"

# Collections that span many kinds, which discovery tells apart by category or by name.
COMPOSITE = "composite"
CLAIM = "claim"
MANAGED = "managed"
PROVIDER_CONFIG = "providerconfig"
CATEGORIES = (COMPOSITE, CLAIM, MANAGED, PROVIDER_CONFIG)
PROVIDER_CONFIG_KINDS = ("ProviderConfig", "ClusterProviderConfig")

# Not an object, but it can be unreadable as they can.
RELEASE = "release"

KINDS = {
    kind.name: kind
    for kind in (
        *(Kind(name, PKG, "v1", f"{name.lower()}s") for name in (*PACKAGES, *REVISIONS)),
        Kind(DRC, PKG, "v1beta1", "deploymentruntimeconfigs"),
        Kind("ControllerConfig", PKG, "v1alpha1", "controllerconfigs"),
        Kind("ImageConfig", PKG, "v1beta1", "imageconfigs"),
        Kind("Lock", PKG, "v1beta1", "locks"),
        Kind(XRD, EXTENSIONS, "v1", "compositeresourcedefinitions"),
        Kind("Composition", EXTENSIONS, "v1", "compositions"),
        Kind("CompositionRevision", EXTENSIONS, "v1", "compositionrevisions"),
        Kind("EnvironmentConfig", EXTENSIONS, "v1beta1", "environmentconfigs"),
        Kind("Usage", EXTENSIONS, "v1beta1", "usages"),
        Kind(MRD, EXTENSIONS, "v1alpha1", "managedresourcedefinitions"),
        Kind(MRAP, EXTENSIONS, "v1alpha1", "managedresourceactivationpolicies"),
        Kind("StoreConfig", "secrets.crossplane.io", "v1alpha1", "storeconfigs"),
        Kind(CRD, "apiextensions.k8s.io", "v1", "customresourcedefinitions"),
        Kind(POLICY, _ADMISSION, "v1", "validatingadmissionpolicies"),
        Kind(POLICY_BINDING, _ADMISSION, "v1", "validatingadmissionpolicybindings"),
        Kind("ClusterRoleBinding", _RBAC, "v1", "clusterrolebindings"),
        Kind("RoleBinding", _RBAC, "v1", "rolebindings", True),
        Kind("Lease", "coordination.k8s.io", "v1", "leases", True),
        *(Kind(name, "", "v1", f"{name.lower()}s", True) for name in ("Pod", "Service", "ServiceAccount")),
        *(Kind(name, "", "v1", f"{name.lower()}s", True) for name in ("Secret", "ConfigMap")),
        *(Kind(name, "apps", "v1", f"{name.lower()}s", True) for name in ("Deployment", "StatefulSet", "DaemonSet")),
        *(Kind(name, "batch", "v1", f"{name.lower()}s", True) for name in ("Job", "CronJob")),
    )
}

# Objects that only 2.x has controllers for, by API group.
V2_ONLY = "v2only"
V2_ONLY_GROUPS = ("ops.crossplane.io", "protection.crossplane.io")

COLLECTIONS = (*KINDS, *CATEGORIES, V2_ONLY, RELEASE)

_TITLES = {
    COMPOSITE: "composites",
    CLAIM: "claims",
    MANAGED: "managed resources",
    PROVIDER_CONFIG: "ProviderConfigs",
    V2_ONLY: "Operations and protection Usages",
    RELEASE: "the Helm release",
}


def is_crossplanes(categories: Iterable[str]) -> bool:
    """Whether a kind with these categories is Crossplane's own, a provider's or a composite."""
    return not {"crossplane", *CATEGORIES}.isdisjoint(categories)


def title(collection: str) -> str:
    return _TITLES.get(collection) or f"{collection}s".replace("ys", "ies")
