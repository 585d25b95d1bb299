"""`--from`: planning from a snapshot or a dump, and reviewing manifests, with no cluster."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xpmigrate.cli.choices import choices_from
from xpmigrate.cli.output import show_plan
from xpmigrate.cli.saved import save_plan
from xpmigrate.model.errors import Exit, UsageError, XpmigrateError
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.plan import EXIT_CODES, Plan, worst
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.planning.route import parse_version, resolve_target, upgrade_route
from xpmigrate.planning.upgrade import installed_version, plan_upgrade
from xpmigrate.reports.document import to_json
from xpmigrate.reports.styled import emit
from xpmigrate.sources.dumps import cluster_state, to_snapshot
from xpmigrate.sources.files import read_bytes, write_atomically
from xpmigrate.sources.plans import load_knowledge

if TYPE_CHECKING:
    from xpmigrate.review.checkout import Checkout
    from xpmigrate.review.repository import Repository

# The diff for more would not fit in a comment.
_MOST_PINS = 100


def execute(args: Namespace) -> Exit:
    knowledge = load_knowledge(args.plans)
    folders = [name for name in args.sources if name != "-" and Path(name).is_dir()]
    dumps: dict[str, list[Any]] = {}
    manifests: dict[str, bytes] = {}
    for name in (name for name in dict.fromkeys(args.sources) if name not in folders):
        data = read_bytes(name)
        # This is what a command that failed leaves in a pipe or a file.
        if not data.strip():
            raise XpmigrateError(f"{'standard input' if name == '-' else name} is empty")
        if documents := cluster_state(data, name):
            dumps[name] = documents
        else:
            manifests[name] = data
    live = to_snapshot(dumps, args.namespace) if dumps else None
    if live and not folders and not manifests:
        return _plan(args, knowledge, live)
    return _review(args, knowledge, folders, manifests, live)


def _plan(args: Namespace, knowledge: Knowledge, snapshot: Snapshot) -> Exit:
    if args.base:
        raise UsageError("--base compares manifests, and --from names only a snapshot or a dump")
    choices = choices_from(args)
    if args.installed:
        snapshot = snapshot.replacing(installed=str(parse_version(args.installed)))
    installed = installed_version(snapshot)
    target = installed if args.command == "repair" else resolve_target(knowledge, installed, args.to)
    plan = plan_upgrade(snapshot, knowledge, choices, upgrade_route(knowledge, installed, target, choices.via))
    save_plan(args, plan)
    return show_plan(args, plan)


def _review(
    args: Namespace, knowledge: Knowledge, folders: list[str], manifests: dict[str, bytes], live: Snapshot | None
) -> Exit:
    from xpmigrate.reports.comment import comment
    from xpmigrate.review.checkout import Checkout
    from xpmigrate.review.output import review_document, review_lines
    from xpmigrate.review.review import Request, Review

    if args.out == "-":
        raise UsageError("--out takes a file; -o json prints the same on stdout")
    checkout = Checkout(folders, manifests, knowledge)
    request = Request(choices_from(args), args.installed, args.to, args.namespace, live, args.command == "repair")
    review = Review(checkout.change(args.base), checkout.settings, knowledge, request)
    plans = review.plans()
    if args.out:
        write_atomically(args.out, to_json(review_document(plans)).encode())
    if args.output == "json":
        sys.stdout.write(to_json(review_document(plans)))
    elif args.output == "markdown":
        sys.stdout.write(comment(plans, _fixing_diff(args, knowledge, checkout, review.after, list(plans.values()))))
    elif args.output == "sarif":
        from xpmigrate.reports.sarif import sarif

        sys.stdout.write(sarif(plans, knowledge))
    else:
        emit(review_lines(plans, args.verbose), sys.stdout)
    return EXIT_CODES[worst(plans.values()).verdict]


def _fixing_diff(
    args: Namespace, knowledge: Knowledge, checkout: "Checkout", repository: "Repository", plans: list[Plan]
) -> str:
    """What `fix` would do about the blockers. It has no lines of context, since those may hold a secret."""
    blocked = [plan for plan in plans if plan.blockers]
    blockers = [finding for plan in blocked for finding in plan.blockers]
    accounts = {finding.pin for finding in blockers if finding.pin}
    if not blockers or len(accounts) > _MOST_PINS:
        return ""
    from xpmigrate.review.fixes import Fixes

    bare = {
        plan.installed
        for plan in blocked
        if any(f.id in ("unqualified-package", "default-registry") for f in plan.blockers)
    }
    fixes = Fixes(repository, knowledge, args.unpin or "keep-name", checkout.is_asked_for, checkout.settings.waivers)
    # The host is the default of the version that runs now, which is not the one that the files declare.
    installed = parse_version(*bare) if len(bare) == 1 else None
    fixes.consider(
        args.namespace or (plans[0].namespace if len(plans) == 1 else None),
        installed,
        accounts,
        packages=installed is not None,
    )
    return fixes.diff(fixes.results()[0], context=0)
