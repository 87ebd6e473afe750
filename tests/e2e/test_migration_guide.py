"""Runs the commands of docs/migration.md as they stand, under the test's own index names."""

import os
import re

from support.indices import holders, is_blocked
from support.programs import REINDEXCTL, ROOT


def test_the_guide_runs(programs, os3):
    page = (ROOT / "docs/migration.md").read_text().replace("products", os3.name("products"))
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    (shown,) = re.findall(r"```json\n(.*?)\n```", page, re.DOTALL)
    env = {
        "URL": os3.url,
        "PATH": f"{REINDEXCTL.parent}:{os.environ['PATH']}",
        "REINDEXD_CONFIG": str(programs.write_config()),
    }
    assert shown in programs.spawn("sh", "-ec", commands, env=env).wait().ok().stdout

    source = os3.name("products-v1")
    assert list(holders(os3, os3.name("products"))) == [source] and not is_blocked(os3, source)
