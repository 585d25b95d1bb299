# What belongs to no one minor. docs/architecture.md describes the format.
charts:
  crossplane: https://charts.crossplane.io/stable
  universal-crossplane: https://charts.upbound.io/stable

# A snapshot holds these Helm values, each minor's removedValues, and no others.
values:
  - args
  - rbacManager.args
  - image.repository
  - image.tag
  - image.ignoreTag
  - provider.packages
  - provider.defaultActivations
  - function.packages
  - configuration.packages
  - webhooks.enabled
  - packageCache.pvc
  - packageCache.configMap
  - extraEnvVarsCrossplane.REGISTRY
  - extraEnvVarsRBACManager.REGISTRY
  - extraEnvVarsCrossplaneInit.WEBHOOK_ENABLED

hazards:
  - id: shared-sa
    title: Packages fight over one ServiceAccount
    when: [now]
    reads: [Provider, Function, DeploymentRuntimeConfig, ImageConfig, ControllerConfig]
    versions: 1.14 and later; not fixed
    cause: >-
      When several packages get the same pinned account name, every active revision makes itself the account's
      controller. Each write wakes the revision that it displaced. All of them succeed, so nothing backs off.
    symptoms: >-
      None in conditions, events or logs. The account's owner keeps changing, and Crossplane sends some hundred
      writes a second. On 1.x it rewrites the packages' CRDs as well.
    remedy: >-
      Make the account external: name it in the pod's serviceAccountName and not in serviceAccountTemplate, then
      remove the revisions' owner references. It keeps its name, UID and annotations, and no pod restarts.
    evidence: observed
    sources: [crossplane/crossplane#7769, crossplane/crossplane#5961, crossplane/crossplane#4925]

  - id: stuck-revision
    title: A package is not working
    when: [now]
    reads: [Provider, Function, Configuration, ProviderRevision, FunctionRevision, ConfigurationRevision]
    versions: all
    cause: >-
      The current revision has no ready pod or is not healthy, and no more specific hazard explains it: an old
      revision controls its account, its package or image cannot be pulled, or its pod crashes.
    symptoms: The package is Installed and not Healthy. Helm reports success all the same.
    remedy: >-
      `xpmigrate repair` frees the account. For the other causes it says what to do. An upgrade reports a package
      that was unhealthy beforehand, and does not wait for it.
    evidence: observed
    sources: [crossplane/crossplane#7838]

  - id: orphaned-sa
    title: A ServiceAccount that nothing uses
    versions: all
    cause: Crossplane leaves a revision's account behind when it deactivates the revision or the account is renamed.
    symptoms: Accounts named after old revisions, or with a name that is no longer pinned.
    remedy: >-
      They are pruned at the end of a run, unless --no-prune is given, if a revision owns them and no package, pod,
      workload, runtime config or binding refers to them. One with a fixed name and a cloud identity is deleted only
      with --accept orphaned-sa.
    evidence: observed
    sources: [internal/controller/pkg/runtime/runtime_provider.go]

  - id: paused-revision
    title: A paused revision blocks its successor
    when: [now, remint]
    reads: [ProviderRevision, FunctionRevision, ConfigurationRevision]
    versions: 1.14 and later
    cause: >-
      A paused revision is never deactivated, so it keeps its Lock entry and its CRDs. Its successor adds a second
      entry for the same source, and one such pair fails every package.
    symptoms: Every package is unhealthy, with `node ... already exists`.
    remedy: Unpause the revision. Someone paused it on purpose, so this takes --accept paused-revision.
    evidence: observed
    sources: [crossplane/crossplane#7751]

  - id: default-drc
    title: A runtime config is missing
    when: [now, rollback]
    reads: [DeploymentRuntimeConfig]
    versions: 1.14 and later
    cause: >-
      Packages and revisions refer to a runtime config by name, and to `default` if they name none. Without it a
      revision cannot be reconciled, and on 2.x an inactive one cannot even delete its Deployment. A pin in `default`
      reaches every such package, dependencies included; that is reported as pinned-sa or shared-sa.
    symptoms: "`cannot get referenced deployment runtime config`."
    remedy: >-
      Restore it. xpmigrate rebuilds it from the running Deployment, with the same account, args and env. If nothing
      shows what it held, creating it without them takes --accept default-drc.
    evidence: source
    sources: [internal/controller/pkg/runtime/reconciler.go]

  - id: pinned-deployment
    title: A fixed Deployment name
    when: [now, remint]
    reads: [DeploymentRuntimeConfig]
    versions: 1.14 and later; the delete loop up to 2.3
    affects: "<2.4.0"
    cause: >-
      Up to 2.3, an inactive revision deletes its Deployment by name, which is then the active revision's. A rollback
      from 2.4 gives every package an inactive revision. Two packages with one name can never both run.
    symptoms: The Deployment is deleted and made again without end.
    remedy: >-
      Remove deploymentTemplate.metadata.name and delete the old Deployment. Autoscalers and monitors may use the
      name, so this takes --accept pinned-deployment. A rollback does not pin it again, since that would start the loop.
    evidence: source
    sources: [crossplane/crossplane#7550, crossplane/crossplane#7561, crossplane/crossplane#7210]

  - id: pinned-service
    title: A fixed Service name
    when: [now, remint]
    reads: [DeploymentRuntimeConfig]
    versions: 1.14 and later
    cause: >-
      Webhook and conversion settings always call a Service named after the package. Packages that share a Service
      overwrite each other's selector. A renamed Service keeps the certificate for its old name.
    symptoms: Webhook calls fail, or reach another package's pod.
    remedy: >-
      Remove serviceTemplate.metadata.name and have the server certificate issued again. Calls fail for a moment, so
      this takes --accept pinned-service.
    evidence: inferred
    sources: [internal/controller/pkg/revision/establisher.go, crossplane/crossplane#7714]

  - id: crd-control
    title: The wrong revision controls a CRD
    when: [now]
    reads: [ProviderRevision]
    versions: all; most causes are fixed in 2.0.6, 2.1.3 and 2.4.1
    cause: >-
      A revision cannot start while another controls one of its objects. Either an old revision of the same package
      never let go, or two packages ship the same CRD.
    symptoms: "`cannot establish control of object: ... is already controlled by`, or an MRD that is not Established."
    remedy: >-
      xpmigrate demotes an inactive revision of the same package to a plain owner. Between two packages a person must
      choose. Never delete a package, CRD, MRD or XRD to get past this, since managed resources go with it.
    evidence: source
    sources: [crossplane/crossplane#6761, crossplane/crossplane#7656, crossplane/crossplane#7733]

  - id: lock
    title: Stale or repeated entries in the Lock
    when: [now]
    reads: [Lock]
    versions: all
    cause: >-
      The Lock has one entry for each active revision, and sources are compared as written. An entry that outlives
      its revision or its source, or two entries for one source, break dependency resolution for every package.
    symptoms: "`cannot resolve package dependencies`, with `node ... already exists` or `missing node in tree`."
    remedy: xpmigrate removes stale entries. Between two live packages with one source, a person must choose.
    evidence: observed
    sources: [crossplane/crossplane#7454, crossplane/crossplane#3985, internal/controller/pkg/revision/dependency.go]

  - id: crossplane-constraint
    title: A package rejects the Crossplane version
    when: [now, "2.0", "2.3"]
    versions: all; most likely going into 2.0, and into 2.3, which changes the semver library
    cause: >-
      A package's metadata may limit the Crossplane versions that it runs on. The limit is only in the image, so it
      cannot be checked beforehand from the cluster.
    symptoms: "`incompatible Crossplane version`. The pod stays up until a re-mint removes it."
    remedy: Upgrade the package first. spec.ignoreCrossplaneConstraints overrides the limit, at your own risk.
    evidence: source
    sources: [internal/xpkg/lint.go]

  - id: conversion-webhook
    title: A conversion webhook has no pod
    when: [now]
    versions: all
    cause: A provider's own pod converts between the versions of its CRDs, and its old pod goes before the new one comes.
    symptoms: "`conversion webhook for ... failed`. Argo CD and the garbage collector stall."
    remedy: Bring the pod back. Never set the conversion strategy to None.
    evidence: source
    sources: [crossplane/crossplane#6289]

  - id: stuck-finalizer
    title: A package or a definition is being deleted
    when: [now]
    reads: [CompositeResourceDefinition, providerconfig]
    versions: all
    cause: A finalizer holds the object, and the controller that should finish the job is down or paused.
    symptoms: A deletionTimestamp that stays.
    remedy: Restore or unpause that controller. xpmigrate never strips a finalizer, since that cannot be undone.
    evidence: source
    sources: [internal/controller/pkg/revision/reconciler.go]

  - id: tls-secrets
    title: Package certificates do not match the root
    when: [now]
    versions: 1.14 and later
    cause: >-
      Helm creates the root's Secret empty, and the init container fills it. A reinstall or a forced replace blanks
      it and a new root is made, while package certificates are issued again only if their Secrets are empty.
    symptoms: "x509 errors, `cannot get webhook tls secret`, or `without having a TLS bundle`."
    remedy: Delete the packages' TLS Secrets, then restart the core and the runtimes.
    evidence: inferred
    sources: [internal/initializer/tls.go]

  - id: pending-deletes
    title: A revived provider carries out pending deletes
    when: [now, rollback]
    destroysData: true
    versions: all
    cause: Managed resources that were deleted while their provider was down wait on its finalizer.
    symptoms: Cloud resources disappear just after a repair.
    remedy: >-
      xpmigrate lists them first, and goes on only after a yes or with --allow-pending-deletes. To keep a resource,
      set its deletionPolicy to Orphan beforehand.
    evidence: reported
    sources: [https://docs.crossplane.io/latest/managed-resources/managed-resources/]

  - id: removed-flag
    title: A flag that the target refuses
    when: [upgrade, rollback]
    reads: [Deployment]
    versions: going into 1.17, 1.18, 1.20 and 2.0, and any rollback past the release that added a flag
    cause: The core and the RBAC manager exit on a flag that they do not know, or that turns on a removed feature.
    symptoms: The new pod crashes, while the old one keeps running against CRDs that have already changed.
    remedy: xpmigrate edits the Helm values in the same step as the version. That does not migrate the feature itself.
    evidence: source
    sources: [cmd/crossplane/core/core.go, cmd/crossplane/rbac/rbac.go]

  - id: removed-value
    title: A Helm value that the target ignores
    when: [upgrade]
    reads: [release]
    versions: going into 1.15 and 1.20
    cause: The chart has no values schema, so a value that it no longer reads raises no error.
    symptoms: None. The setting stops having an effect.
    remedy: xpmigrate removes the value in the same step as the version, and sets its replacement if there is one.
    evidence: source
    sources: [cluster/charts/crossplane/values.yaml]

  - id: reuse-values
    title: helm upgrade --reuse-values keeps the old chart's defaults
    versions: going into 1.16, 1.19, 1.20, 2.0 and 2.2
    cause: The new templates are rendered with the old defaults, which lack the new keys.
    symptoms: A nil pointer error from Helm. Going into 2.0 it renders, but no default activation policy is made.
    remedy: Pass the output of `helm get values` as a file. xpmigrate always does.
    evidence: replayed
    sources: [cluster/charts/crossplane/values.yaml]

  - id: core-image
    title: The values fix the core's image
    when: [upgrade, rollback]
    reads: [release]
    versions: all; the default image also changes host at 1.14 and 1.20
    cause: With image.tag or a digest in the values, a new chart runs the old program.
    symptoms: Helm shows the new version, and the pod runs the old one.
    remedy: xpmigrate moves a plain tag along with the chart. For a digest, pass --image VERSION=REFERENCE for each hop.
    evidence: source
    sources: [cluster/charts/crossplane/templates/deployment.yaml]

  - id: core-state
    title: The core is down, or part-way through a change
    when: [now, rollback]
    reads: [Deployment, Pod, release]
    versions: all
    cause: >-
      A rolling update keeps the old pod while the new one fails, so the Deployment stays Available. The init
      container may have changed CRDs by then. A killed Helm leaves its release pending.
    symptoms: Two pods of different versions, or `another operation is in progress`.
    remedy: Correct what the finding names, or go back with `xpmigrate rollback --to`.
    evidence: observed
    sources: [cmd/crossplane/core/init.go]

  - id: leftover-guard
    title: A run is unfinished, or left its guards
    when: [now]
    versions: any run of xpmigrate
    cause: During a re-mint, xpmigrate pauses packages and may put up an admission policy. A stopped run keeps them.
    symptoms: Packages take no updates, and carry the annotation xpmigrate.io/paused-from.
    remedy: Run resume, rollback or abandon. If the journal is gone, repair removes the guards.
    evidence: observed
    sources: [docs/recovery.md]

  - id: patch-to-avoid
    title: A later patch avoids a known fault
    when: [upgrade]
    versions: see the table of releases
    cause: The version that was asked for has a fault that a later patch of the same minor fixes.
    symptoms: They depend on the fault, which the finding names.
    remedy: Give --to a minor, such as 2.4, to get its newest good patch.
    evidence: source
    sources: [https://github.com/crossplane/crossplane/releases]

  - id: unverified-version
    title: A version that xpmigrate has not verified
    when: [upgrade, rollback]
    versions: 2.5 and later, pre-releases, and Upbound builds that are not listed
    cause: Its hazards are unknown, so a clean plan says little. The guards and the health gate still apply.
    symptoms: None beforehand.
    remedy: Read its release notes, and pass --allow-unverified. Such a hop is not rolled back automatically.
    evidence: reported
    sources: [https://github.com/crossplane/crossplane/releases]

  - id: one-way
    title: A hop with no way back
    when: [upgrade]
    versions: going into 1.17, and into 1.18.0 or 1.18.1
    cause: The hop stores objects at an API version that the older release does not have.
    symptoms: After a rollback, the old init container crashes on status.storedVersions.
    remedy: Take a backup, and pass --allow-one-way. Such a hop is never rolled back automatically.
    evidence: replayed
    sources: [crossplane/crossplane#5932, crossplane/crossplane#6148]

  - id: skipped-minor
    title: A change that jumps over a minor
    versions: all
    cause: >-
      Each minor migrates only what the one before it stored. Nothing in Crossplane refuses a jump, and its init
      container may fail after it has replaced some CRDs.
    symptoms: From 1.19 to 2.0, the init container crashes on EnvironmentConfigs while the Deployment stays Available.
    remedy: Merge one minor at a time. On a cluster, xpmigrate plans every hop by itself.
    evidence: observed
    sources: [https://docs.crossplane.io/latest/guides/upgrade-crossplane/]

  - id: unordered-fix
    title: A fix in the same merge as the version bump
    versions: any repository
    cause: The core and the runtime configs are often synced separately, so the bump may reach the cluster first.
    symptoms: The outage that the fix was meant to prevent.
    remedy: Merge the fix, let it sync, and then merge the bump.
    evidence: inferred
    sources: [docs/gitops.md]

  - id: unsafe-rollback
    title: An unsafe downgrade
    when: [rollback]
    reads: [CustomResourceDefinition, CompositeResourceDefinition, v2only]
    destroysData: true
    versions: from 1.17, from 1.18.0 and 1.18.1, and from 2.0 once its features are in use
    cause: >-
      The older release cannot read what the newer one stored, or has no controller for it: namespaced composites,
      Operations, and Usages of protection.crossplane.io.
    symptoms: The old init container crashes, or objects lose fields and stop being reconciled.
    remedy: Remove what needs the newer version, or stay on it.
    evidence: replayed
    sources: [crossplane/crossplane#5932, crossplane/crossplane#6148, test/e2e/install_test.go]

  - id: rollback-loses
    title: A downgrade erases fields that are in use
    when: [rollback]
    reads: [Composition, ImageConfig]
    versions: from 1.16, 1.20, 2.2 and 2.3
    cause: The older schemas do not have the field, so the API server prunes it.
    symptoms: Mirrored packages fail to pull, or packages fall back to another runtime config.
    remedy: Stop using the field first, or pass --waive rollback-loses.
    evidence: source
    sources: [cluster/crds]

  - id: resource-health
    title: Resources got worse during a hop
    versions: all
    cause: >-
      A composite or a managed resource that was Synced and Ready before the hop no longer is, or is gone. Package
      health says nothing about credentials, and the cause may also be in the cloud.
    symptoms: The run stops with exit 5 and names them. It never rolls back for this by itself.
    remedy: Look at their events. Then resume, resume with --waive resource-health, or roll back.
    evidence: observed
    sources: [docs/safety.md]

  - id: post-renderer
    title: The Helm release was patched by a post-renderer
    versions: all
    cause: >-
      Helm keeps no record of a post-renderer, so an upgrade without it takes its patches off the core, and deletes
      the objects that it added. A run renders the installed chart again, and compares that with what Helm applied.
      Templates in extraObjects that look something up, or use chance, differ in the same way.
    symptoms: The run exits 3 before its first write, and names the fields. A plan starts no Helm, and cannot see it.
    remedy: >-
      Pass --core external, and upgrade the release as you usually do. Or move the patches into the chart's values.
      --waive post-renderer gives them up.
    evidence: observed
    sources: [docs/gitops.md]

  - id: crd-update-storm
    title: CRDs are rewritten without end
    versions: on a timer up to 1.3.0; since then, whenever revisions are reconciled in a loop
    cause: >-
      Each reconcile of an active revision sends a dry run and an update for every object that it ships, changed or
      not. So any loop on revisions, such as shared-sa on 1.x, is multiplied by the number of CRDs.
    symptoms: Only an audit log or metrics show it. Two updates a second are over 170,000 a day.
    remedy: End the loop behind it; `xpmigrate churn` names it. Before 1.3.1, upgrade.
    evidence: observed
    sources: [crossplane/crossplane#2449, crossplane/crossplane#2503]

  - id: unknown-loop
    title: A write loop with no known cause
    versions: all
    cause: One writer keeps writing the same object, or two keep undoing each other.
    symptoms: "`xpmigrate churn` names the object and its writers. A hop that leaves a new loop does not pass its gate."
    remedy: Make one of the writers give up the field.
    evidence: observed
    sources: [docs/churn.md]
