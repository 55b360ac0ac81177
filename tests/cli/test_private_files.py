"""A file that holds users' text is created for its owner alone."""

import os
import re
import shutil
import stat
import subprocess
from contextlib import closing

import pytest

from monitor.cli.output.streams import new_file, open_output
from monitor.evaluation.cache import ScoreCache
from monitor.store.database import Database
from tests.support.service import ROOT


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def _modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}


def test_exports_and_the_score_cache_are_private_and_an_existing_file_keeps_its_mode(tmp_path):
    (tmp_path / "shared").touch()
    with new_file(tmp_path / "drafts") as drafts:
        drafts.write("text")
    for name in ("export", "shared"):
        with open_output(tmp_path / name) as export:
            export.write(b"text")
    with ScoreCache(tmp_path / "cache", 2**20)._transaction():
        pass
    assert _modes(tmp_path) == {"drafts": 0o600, "export": 0o600, "cache": 0o600, "shared": 0o644}


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="Needs the sqlite3 shell")
def test_the_store_its_log_and_the_documented_backups_are_private(tmp_path, postgres_url):
    manual = (ROOT / "docs/security.md").read_text(encoding="utf-8")
    commands = re.search(r"## Backup and restore\s+```sh\n(.*?)```", manual, re.DOTALL)[1]
    with closing(Database(str(tmp_path / "rag-monitor.db"))) as database:
        database.open()
        variables = os.environ | {"URL": postgres_url}
        subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=variables, check=True)
        modes = _modes(tmp_path)
    assert {"rag-monitor.db-wal", "backup.db", "backup.dump"} < modes.keys()
    assert set(modes.values()) == {0o600}
