import contextlib

import pytest

from tests.controlplane import scenarios
from tests.controlplane.chartrepo import serve_registry
from tests.controlplane.tools import loopback_certificate
from tests.e2e.support import UPGRADE, exits, is_well, said, writes_since


def test_what_a_post_renderer_did_is_not_undone_unasked(plane, tmp_path):
    scenarios.clean(plane)
    renderer = tmp_path / "patch"
    renderer.write_text(
        "#!/bin/sh\n"
        r"sed 's/^\( *\)serviceAccountName: crossplane$/&\n\1nodeSelector: {pool: s3cr3t}/'"
        "\necho ---\necho 'metadata: {name: added}\napiVersion: v1\nkind: ConfigMap'\n"
    )
    renderer.chmod(0o755)
    chart = ("crossplane", "--repo", plane.chart_repo, "--version", "2.3.4")
    exits(0, plane.helm("upgrade", plane.release, *chart, "--post-renderer", renderer))
    plane.await_core("2.3.4")
    mark = plane.audit_mark()

    refusal = said(exits(3, plane.xpmigrate(*UPGRADE)))
    assert "in ConfigMap added and spec.template.spec.nodeSelector of Deployment crossplane." in refusal
    assert "s3cr3t" not in refusal
    assert writes_since(plane, mark) == []

    exits(0, plane.xpmigrate(*UPGRADE, "--waive", "post-renderer"))
    assert is_well(plane, "2.4.0")
    assert plane.get("ConfigMap", "added") is None


@pytest.mark.standin_only
@pytest.mark.parametrize("helm", [3, 4])
def test_the_chart_may_come_from_an_oci_registry(plane, helm):
    plane.install("2.2.4", helm=helm)
    tls = loopback_certificate(plane.scratch)
    with contextlib.closing(serve_registry(tls)) as registry:
        mirror = f"{registry.url.replace('https', 'oci')}/charts"
        command = ("upgrade", "--yes", "--chart-repo", mirror, "--to")
        missing = exits(1, plane.xpmigrate(*command, "2.3.9", env={"SSL_CERT_FILE": tls[0]}))
        assert "cannot fetch the chart crossplane 2.3.9" in missing.stderr
        exits(0, plane.xpmigrate(*command, "2.3.4", env={"SSL_CERT_FILE": tls[0]}))
    assert is_well(plane, "2.3.4")
