import pytest
import yaml

from tests.review.repos import application, config, helm_release, pinned, provider
from xpmigrate.review.fixes import COMMENT

NOTE = "".join(f"  # {line}\n" for line in COMMENT)
HEAD = "apiVersion: pkg.crossplane.io/v1beta1\nkind: DeploymentRuntimeConfig\nmetadata:\n  name: aws\n"
KEPT = f"""{HEAD}spec:
  deploymentTemplate:
    spec:
      selector: {{}}
      template:
        spec:
          containers: []
          serviceAccountName: provider-aws
{NOTE}---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: provider-aws
  namespace: crossplane-system
"""


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_keep_name_makes_the_account_external_once(repo, saved):
    repo.commit({**pinned(), "config.yaml": saved(config())})
    result = repo.run("fix", ".")
    assert (result.code, repo.read("config.yaml"), "xpmigrate repair" in result.out) == (0, saved(KEPT), True)
    assert (repo.run("fix", ".").out, repo.read("config.yaml")) == ("Nothing to fix.\n", saved(KEPT))
    review = repo.review("--base", "HEAD")
    assert (review.code, "xpmigrate repair" in review.out) == (0, True)
    assert repo.review("--to", "2.4.0").code == 0


def test_drop_name_leaves_a_comment_and_the_other_documents(repo):
    other = "---  # next\n" + provider().replace("name: s3", "name:   's3'").removesuffix("\n")
    repo.write({"core.yaml": application("2.3.4"), "all.yaml": config() + other})
    assert repo.run("fix", ".", "--unpin", "drop-name").code == 0
    assert repo.read("all.yaml") == f"{HEAD}spec: {{}}\n{NOTE}{other}"


def test_the_account_gets_the_real_annotations_and_the_cores_namespace(repo):
    annotations = {"eks.amazonaws.com/role-arn": "arn:aws:iam::012345678901:role/x", "policy": '{"a": 1}', "id": "0123"}
    repo.write({"core.yaml": helm_release("2.3.4"), "config.yaml": f"{config()}      annotations: {annotations}\n"})
    repo.run("fix", ".")
    _, account = yaml.safe_load_all(repo.read("config.yaml"))
    assert account["metadata"] == {"name": "provider-aws", "namespace": "xp", "annotations": annotations}


def test_two_configs_with_one_account_declare_it_once(repo):
    repo.write({**pinned(), "more.yaml": config("more")})
    repo.run("fix", ".")
    texts = repo.read("config.yaml") + repo.read("more.yaml")
    assert (texts.count("kind: ServiceAccount\n"), texts.count("serviceAccountName: provider-aws")) == (1, 2)


def test_diff_changes_nothing_and_git_applies_it(repo):
    repo.write({**pinned(), "config.yaml": config().removesuffix("\n")})
    diff = repo.run("fix", ".", "--diff").out
    assert repo.read("config.yaml") == config().removesuffix("\n")
    repo.git("apply", stdin=diff.encode())
    assert repo.read("config.yaml") == KEPT


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("iam.tf", 'values = ["system:serviceaccount:${var.ns}:provider-aws"]'),
        ("iam.tf", 'service_account = "provider-aws"'),
        ("iam.tf", 'namespace_service_accounts = ["crossplane-system:provider-aws"]'),
        ("gke.sh", "gcloud --member 'serviceAccount:p.svc.id.goog[crossplane-system/provider-aws]'"),
        ("vault.sh", "vault write role bound_service_account_names=a,provider-aws"),
        ("role.yaml", "spec:\n  serviceAccount:\n    name: provider-aws\n"),
        (
            "rbac.yaml",
            (
                "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: a}\n"
                "subjects: [{kind: ServiceAccount, name: provider-aws, namespace: crossplane-system}]\n"
            ),
        ),
        ("rbac.yaml", "name: {{ .x }}\nsubjects:\n- kind: ServiceAccount\n  name: provider-aws\n"),
    ],
)
@pytest.mark.parametrize("more_pins", [0, 40])
def test_drop_name_is_refused_for_trust_anywhere_in_the_checkout(repo, name, text, more_pins):
    repo.write({f"xp/{number}.yaml": config(f"c{number}", f"a{number}") for number in range(more_pins)})
    repo.write({"xp/config.yaml": config(), "xp/other.yaml": config("other", "other"), f"elsewhere/{name}": text})
    result = repo.run("fix", "xp", "--unpin", "drop-name")
    assert (result.code, "trusted by" in " ".join(result.err.split())) == (3, True)
    assert (repo.read("xp/config.yaml"), repo.read("xp/other.yaml")) == (config(), config("other", "other"))


def test_a_namesake_is_not_trust(repo):
    script = (
        "# system:serviceaccount:a:provider-aws\nsub=system:serviceaccount:a:provider-aws-s3\n"
        "kubectl get provider provider-aws\n"
    )
    repo.write({**pinned(), "s3.yaml": provider("provider-aws"), "a.sh": script})
    assert repo.run("fix", ".", "--unpin", "drop-name").code == 0


PATCHED = {
    "kustomization.yaml": "resources: [config.yaml]\npatches: [{path: p.yaml}]\n",
    "p.yaml": config(account="another"),
}


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"config.yaml": config(account="{{ .Values.name }}")}, "template"),
        (PATCHED, "patches the same fields"),
        ({"kustomization.yaml": "namespace: apps\nresources: [config.yaml]\n"}, "would put the account in apps"),
        ({"main.tf": 'yaml_body = file("config.yaml")'}, "Terraform"),
        ({"config.yaml": config(account="&a x") + "  other: *a\n"}, "anchors"),
    ],
)
def test_what_cannot_be_edited_safely_gets_instructions(repo, files, why):
    files = {**pinned(), **files}
    repo.write(files)
    result = repo.run("fix", ".")
    assert (result.code, why in " ".join(result.out.split())) == (1, True)
    assert {name: repo.read(name) for name in files} == files


def test_a_link_is_not_written_through(repo, tmp_path):
    (tmp_path / "outside.yaml").write_text(config())
    (repo.path / "config.yaml").symlink_to(tmp_path / "outside.yaml")
    assert (repo.run("fix", ".").code, (tmp_path / "outside.yaml").read_text()) == (1, config())


def test_only_the_paths_given_change(repo):
    repo.write({**pinned(), "gcp.yaml": config("gcp", "provider-gcp")})
    assert (repo.run("fix", "gcp.yaml").code, repo.read("config.yaml")) == (0, config())
    assert "serviceAccountName: provider-gcp" in repo.read("gcp.yaml")


@pytest.mark.parametrize(("version", "host"), [("1.19.3", "xpkg.upbound.io"), ("1.20.11", "xpkg.crossplane.io")])
def test_a_package_gets_the_registry_in_effect_and_keeps_its_quotes(repo, version, host):
    repo.write({"core.yaml": application(version), "s3.yaml": provider(package="'acme/s3:v1'  # pinned")})
    assert repo.run("fix", ".").code == 0
    assert repo.read("s3.yaml") == provider(package=f"'{host}/acme/s3:v1'  # pinned")


def test_no_registry_is_guessed(repo):
    repo.write({"s3.yaml": provider(package="acme/s3:v1")})
    result = repo.run("fix", ".")
    assert (result.code, "--installed" in result.out, repo.read("s3.yaml")) == (1, True, provider(package="acme/s3:v1"))
