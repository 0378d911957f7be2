import errno
import os

import pytest
from fakes.runs import success, write_run

from textattack_ext.errors import InputError
from textattack_ext.report import export, report
from textattack_ext.results.folder import RunFolder

FIRST, SECOND = (success("a", number, "great", "grand") for number in range(2))


@pytest.fixture
def run(tmp_path):
    return RunFolder(write_run(tmp_path, [FIRST]))


@pytest.mark.parametrize("name", ["run.json", "judge.json", "grades.json"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format_version": 99}', "was written by a newer"),
        ('{"format_version": 1, "labels": 3, "sheets": 3}', "is damaged"),
        ("[]", "is damaged"),
        ("", "is damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_named_in_one_line(run, name, content, message):
    (run.path / name).write_text(content)
    with pytest.raises(InputError, match=rf"{name} {message}[^\n]*\Z"):
        report(run.path)


@pytest.mark.parametrize("line", ["oops", "{}", "3"])
def test_a_damaged_row_is_named(run, line):
    run.results_file.write_text(f"{line}\n{FIRST.to_json()}\n")
    with pytest.raises(InputError, match="line 1, is damaged"):
        report(run.path)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a benchmark's folder"):
        report(tmp_path)


def test_a_full_disk_is_one_line_and_the_run_resumes(run, tmp_path, monkeypatch):
    def fill_up(descriptor):
        os.ftruncate(descriptor, os.fstat(descriptor).st_size - 20)
        raise OSError(errno.ENOSPC, "No space left on device")

    manifest = run.manifest()
    writes = [
        lambda: run.append(SECOND),
        lambda: run.save_manifest(manifest),
        run.resume,
        lambda: report(run.path),
        lambda: export(run.path, tmp_path / "found.csv"),
    ]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        for write in writes:
            with pytest.raises(InputError, match=r"No space left on device\. Free some space"):
                write()
    assert sorted(file.name for file in run.path.iterdir()) == ["results.jsonl", "run.json"]
    assert (run.manifest(), run.resume()) == (manifest, {FIRST.key})
    run.append(SECOND)
    assert list(run.records()) == [FIRST, SECOND]
