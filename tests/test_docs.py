import argparse
import json
import re

import jsonschema
import pytest
import yaml

from tests import generated
from xpmigrate.cli.arguments import build_parser

ROOT = generated.DOCS.parent
PAGES = [ROOT / "README.md", *sorted(generated.DOCS.glob("*.md"))]


def test_generated_files_are_up_to_date():
    assert [path.name for path, text in generated.files().items() if path.read_text() != text] == [], "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_reference_has_every_command_and_option():
    reference = (generated.DOCS / "commands.md").read_text()
    [commands] = [
        action.choices for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction)
    ]
    names = {
        *commands,
        *(option for parser in commands.values() for action in parser._actions for option in action.option_strings),
    }
    assert {name for name in names - {"-h"} if not re.search(rf"`{name}[ `]", reference)} == set()


def test_every_file_in_plans_follows_its_schema():
    schema = json.loads((generated.DOCS / "schemas" / "plans.schema.json").read_text())
    files = [
        json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str))
        for path in (ROOT / "plans").glob("*.yaml")
    ]
    for file in files:
        jsonschema.validate(file, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(files[0] | {"unheardOf": True}, schema)
