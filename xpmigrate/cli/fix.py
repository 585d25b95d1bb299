"""`xpmigrate fix`: makes the remedies' edits in a checkout."""

import sys
from argparse import Namespace
from pathlib import Path

from xpmigrate.model.errors import Exit, UsageError
from xpmigrate.model.plan import Remedy
from xpmigrate.model.text import printable
from xpmigrate.planning.route import parse_version
from xpmigrate.reports.styled import Line, emit
from xpmigrate.review.checkout import Checkout
from xpmigrate.review.fixes import BY_HAND, Fixes
from xpmigrate.review.mentions import Sought
from xpmigrate.review.repository import Repository
from xpmigrate.review.tree import MAX_FILE_BYTES
from xpmigrate.sources.files import read_bytes, write_atomically
from xpmigrate.sources.plans import load_knowledge

_FOLLOW_UPS = {
    "keep-name": "Git cannot remove the old owner references, which would one day delete the account.",
    "drop-name": (
        "It prunes the old account. Whatever trusts the old name in the cloud stops working, and health will not "
        "show it."
    ),
}


def execute(args: Namespace) -> Exit:
    if unfit := [name for name in args.paths if name == "-" or name.endswith(".gz")]:
        raise UsageError(f"fix changes plain files in place, so it cannot take {unfit[0]}")
    knowledge = load_knowledge(args.plans)
    remedy: Remedy = args.unpin or "keep-name"
    folders = [name for name in args.paths if Path(name).is_dir()]
    checkout = Checkout(
        folders, {name: read_bytes(name, MAX_FILE_BYTES) for name in args.paths if name not in folders}, knowledge
    )
    # The version, and whatever trusts a name, are usually outside the files that are to change.
    repository = Repository(checkout.tree(whole=True), checkout.settings, knowledge)
    repository.read(Sought(repository.accounts()))
    fixes = Fixes(repository, knowledge, remedy, checkout.is_asked_for, checkout.settings.waivers)
    fixes.consider(args.namespace, parse_version(args.installed) if args.installed else None)
    if fixes.refusals:
        lines = [Line(text, "bold red", "refused: ") for text in dict.fromkeys(fixes.refusals)]
        emit([*lines, Line("No file was changed.")], sys.stderr)
        return Exit.BLOCKED
    contents, done = fixes.results()
    if args.diff:
        diff = fixes.diff(contents, context=3)
        # A pipe gets the bytes that `git apply` needs, and a terminal nothing that it would act on.
        sys.stdout.write(printable(diff.replace("\r\n", "\n")) if sys.stdout.isatty() else diff)
    else:
        for name, data in contents.items():
            write_atomically(str(Path(repository.tree.root, name)), data)
    unread = [
        f"{name} is not edited: {why}. If it pins an account: {BY_HAND[remedy]} Give each package its registry's host."
        for name, why in repository.unreadable.items()
        if checkout.is_asked_for(name)
    ]
    left = list(dict.fromkeys([*fixes.instructions, *unread]))
    lines = [Line(title, "green", "would fix: " if args.diff else "fixed: ") for title in done]
    lines += [Line(text, "bold yellow", "by hand: ") for text in left]
    lines += map(Line, dict.fromkeys(fixes.notes))
    if any(": unpin " in text for text in (*done, *left)):
        follow_up = (
            "Merge this apart from any change of version. Once the cluster has it, run `xpmigrate repair`. "
            f"{_FOLLOW_UPS[remedy]}"
        )
        lines.append(Line(follow_up, "bold", "Next: "))
    emit(lines or [Line("Nothing to fix.")], sys.stderr if args.diff else sys.stdout)
    return Exit.ERROR if left else Exit.OK
