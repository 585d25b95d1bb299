"""`xpmigrate rollback` and `xpmigrate abandon`."""

from argparse import Namespace

from msgspec import structs

from xpmigrate.cli.choices import choices_from
from xpmigrate.cli.output import nothing_to_do, show_plan
from xpmigrate.cli.resume import resume
from xpmigrate.cli.runner import Runner
from xpmigrate.cli.site import Site
from xpmigrate.cli.upgrade import require_someone_to_ask
from xpmigrate.model.errors import Exit
from xpmigrate.model.journal import StageRecord
from xpmigrate.model.plan import Choices, Plan
from xpmigrate.model.versions import Version
from xpmigrate.planning.abandon import plan_abandon
from xpmigrate.planning.reversals import choose_reversals
from xpmigrate.planning.rollback import plan_rollback
from xpmigrate.planning.route import may_mean
from xpmigrate.runs.conductor import rollback_records
from xpmigrate.sources.plans import load_knowledge


def _abandon(runner: Runner) -> Exit:
    args, run = runner.args, runner.history.unfinished
    if run is None:
        return nothing_to_do(args, "No run is unfinished. If guards were left behind, `xpmigrate repair` removes them.")
    plan = plan_abandon(runner.site.snapshot, choices_from(args, run.choices))
    if (code := show_plan(args, plan) if args.plan_only else runner.present(plan)) is not None:
        return code
    return runner.conduct(
        lambda conductor: conductor.start(plan, [StageRecord(plan.stages[0])], within=run), plan, run.settings
    )


def _rollback(runner: Runner) -> Exit:
    args, site, runs = runner.args, runner.site, runner.history.runs
    unfinished = runner.history.unfinished
    going_back = unfinished and unfinished.back_to and (not args.to or may_mean(args.to, Version(unfinished.back_to)))
    if unfinished and going_back and not args.plan_only:
        return resume(runner, unfinished)
    reversals = choose_reversals(runs, site.snapshot, site.knowledge, args.to, args.via)
    if not reversals:
        hint = "" if args.to else " To go back from a version that xpmigrate did not install, pass --to."
        return nothing_to_do(args, f"There is nothing to roll back. Crossplane {site.installed} is running.{hint}")
    origin = next((run for run in runs if reversals[0].place and run.number == reversals[0].place[0]), None)
    # Consent to deletes, and the choice of a canary, were for the cluster as it was then.
    earlier = structs.replace(origin.choices, allow_pending_deletes=False, canary=None) if origin else None
    snapshot = site.read_for((reversal.source, reversal.target) for reversal in reversals)

    def make_plan(choices: Choices) -> Plan:
        return plan_rollback(snapshot, site.knowledge, choices, reversals)

    if args.plan_only:
        return show_plan(args, make_plan(choices_from(args, earlier)))
    plan = runner.settle_on(make_plan, choices_from(args, earlier))
    if (code := runner.present(plan)) is not None:
        return code
    records = rollback_records(plan, reversals)
    return runner.conduct(
        lambda conductor: conductor.start(plan, records, within=unfinished), plan, origin.settings if origin else None
    )


def execute(args: Namespace) -> Exit:
    require_someone_to_ask(args)
    runner = Runner(Site(args, load_knowledge(args.plans)))
    return _abandon(runner) if args.command == "abandon" else _rollback(runner)
