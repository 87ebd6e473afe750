"""Scripts give the same documents and the same failures as in a real _reindex."""

import os
import secrets

import pytest
from support.client import Cluster
from support.expressions import random_script
from support.painless import DOCUMENTS, NOT_COMPILED, UNINDEXED, Oracle, assert_same, read_scripts

RECIPES = read_scripts("recipes.txt")
SELF_CONTAINED = read_scripts("language.txt") + read_scripts("library.txt")
SEEDS = range(int(os.environ.get("REINDEXD_PAINLESS_SEEDS", "20")))


def oracle_over(url, documents):
    cluster = Cluster(url, f"t{secrets.token_hex(4)}-")
    yield Oracle(cluster, documents)
    cluster.clean()


@pytest.fixture(scope="module")
def many_documents(os3_url):
    yield from oracle_over(os3_url, DOCUMENTS)


@pytest.fixture(scope="module")
def one_document(os3_url):
    yield from oracle_over(os3_url, {"1": "{}"})


def label(script):
    return script.removeprefix("def s = ctx._source; def r ")[:60]


@pytest.mark.parametrize("script", RECIPES, ids=label)
def test_recipe(many_documents, programs, script):
    assert NOT_COMPILED not in assert_same(many_documents, programs, script).values()


@pytest.mark.parametrize("script", SELF_CONTAINED, ids=label)
def test_language_and_library(one_document, programs, script):
    assert assert_same(one_document, programs, script)["1"] != NOT_COMPILED


@pytest.mark.parametrize("script", read_scripts("invalid.txt"), ids=label)
def test_invalid_script(one_document, programs, script):
    assert assert_same(one_document, programs, script)["1"] == NOT_COMPILED


@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions(one_document, programs, seed):
    assert '"r0"' in assert_same(one_document, programs, random_script(seed))["1"]


@pytest.mark.parametrize("script", read_scripts("identity.txt"), ids=label)
def test_addresses_and_counts(os3, programs, script):
    def prepare(side):
        for label in (f"{side}-source-copy", f"{side}-source-small"):
            os3.create(label, mappings=UNINDEXED)
        source = os3.create(f"{side}-source", DOCUMENTS, mappings=UNINDEXED)
        dest = os3.create(f"{side}-dest", {"1": {"old": 1}, "3": {"old": 3}}, mappings=UNINDEXED)
        return {"source": {"index": source}, "dest": {"index": dest}, "script": {"source": script}}

    def contents(side, report):
        found = os3.dump(os3.name(f"{side}-*"))
        counts = [report[key] for key in ("created", "updated", "deleted", "noops")]
        return counts, [(d.index.removeprefix(os3.name(side)), d.id, d.routing, d.source) for d in found]

    native = os3.post("_reindex", prepare("native"))
    ours = programs.run(prepare("ours") | {"collisions": "overwrite"}, url=os3.url).ok().report
    assert contents("ours", ours) == contents("native", native)
