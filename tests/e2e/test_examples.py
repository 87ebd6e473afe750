"""Every job in etc/examples runs as it is, and gives the file of the same name in examples/ here."""

import shutil
from pathlib import Path

import pytest
from support.programs import ROOT

EXAMPLES = ROOT / "etc/examples"
NAMES = sorted(path.stem for path in EXAMPLES.glob("*.json"))


@pytest.mark.parametrize("name", NAMES)
def test_example(programs, name):
    shutil.copytree(EXAMPLES / "data", programs.folder / "data")
    programs.run(Path(shutil.copy(EXAMPLES / f"{name}.json", programs.folder))).ok()
    expected = Path(__file__).with_name("examples") / f"{name}.ndjson"
    assert (programs.folder / f"{name}.out.ndjson").read_text() == expected.read_text()


def test_every_built_in_has_an_example_and_each_parameter_is_documented(programs):
    manual = (ROOT / "docs/transforms.md").read_text()
    built_in = {path.name for path in (ROOT / "plugins/builtin").iterdir() if path.is_dir()}
    assert built_in <= set(NAMES)
    listed = {plugin["name"]: plugin for plugin in programs.ctl("plugins", "--json").ok().json}
    for name in built_in - {"painless"}:
        section = manual.partition(f"\n## {name}\n")[2].partition("\n## ")[0]
        assert [p["name"] for p in listed[name]["parameters"] if f"`{p['name']}`" not in section] == [], name
