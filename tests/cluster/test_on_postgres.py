"""Runs tests that were written for SQLite once more, with the control state in PostgreSQL.

Most others can be run so too: set WEIR_TEST_POSTGRES to the URL of a database.
"""

import os
import subprocess
import sys

import pytest
from harness import PROGRAM, REPOSITORY

PROGRAM_TESTS = [
    "pipeline/test_reference_incident.py",
    "pipeline/test_holds.py",
    "pipeline/test_replay.py",
    "pipeline/test_split_batches.py",
    "pipeline/test_feeds_apart.py",
    "holds/test_uncorrected.py",
    "living/test_review.py",
    "living/test_snooze.py::test_it_lowers_a_field_ends_by_itself_and_reports_what_it_hid",
    "serve/test_erase.py::test_stored_repairs_lose_their_examples_and_go_on_working",
    "serve/test_erase.py::test_a_chart_keeps_no_median_of_a_few_erased_records",
]


def run_on(database, *command):
    env = os.environ | {"WEIR_TEST_POSTGRES": database.url}
    done = subprocess.run(command, cwd=REPOSITORY, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("folder", ["store", "control", "lineage", "outbound"])
def test_unit_tests(database, folder):
    assert "SKIPPED" not in run_on(database, PROGRAM.parent / "tests" / f"{folder}_test")


@pytest.mark.parametrize("path", PROGRAM_TESTS)
def test_program_tests(database, path):
    run_on(database, sys.executable, "-m", "pytest", "-q", f"tests/program/{path}")
    assert database.rows("select 1 from pg_tables where tablename = 'batches'")
