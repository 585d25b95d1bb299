"""Planning against a cluster. What it takes to run the plan is imported only if it is to run."""

from argparse import Namespace

from xpmigrate.cli.choices import choices_from
from xpmigrate.cli.output import show_plan
from xpmigrate.cli.saved import load_plan, save_plan
from xpmigrate.cli.site import Site
from xpmigrate.model.errors import Exit, UsageError
from xpmigrate.model.plan import Plan
from xpmigrate.planning.route import may_mean, parse_version
from xpmigrate.reports.document import PlanDocument
from xpmigrate.runs.saved import approved, check_cluster, saved_choices
from xpmigrate.sources.plans import load_knowledge


def plan_from_file(site: Site, document: PlanDocument) -> Plan:
    check_cluster(document, site.snapshot)
    choices = choices_from(site.args, saved_choices(document))
    route = site.route(document.target, choices)
    return approved(document, site.plan(route, choices))


def execute(args: Namespace) -> Exit:
    document = load_plan(args.plan) if args.plan else None
    if document and (document.kind not in ("upgrade", "repair") or (document.route and args.command == "repair")):
        raise UsageError(f"{args.plan} is a plan for `xpmigrate {document.kind}`")
    if document and args.to and not may_mean(args.to, parse_version(document.target)):
        raise UsageError(f"{args.plan} is a plan for {document.target}, and not for {args.to}")
    choices = choices_from(args)
    site = Site(args, load_knowledge(args.plans))
    if not args.plan_only:
        from xpmigrate.cli.running import upgrade_or_repair

        return upgrade_or_repair(site, document, (lambda: plan_from_file(site, document)) if document else None)
    plan = plan_from_file(site, document) if document else site.plan(site.route(args.to, choices), choices)
    save_plan(args, plan)
    return show_plan(args, plan)
