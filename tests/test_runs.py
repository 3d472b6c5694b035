import json
import shutil
import signal
import subprocess
import sys
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pytest

from passerby import InputError
from passerby.cli.main import main
from passerby.store.checkpoint import load_checkpoint
from passerby.store.run import Run
from passerby.studies.encoding import write_video

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

PHASES = ["collect", "vision", "dynamics", "controller"]
OFFLINE = ["--world-model.architecture", "transformer"]
SMALL = ["--steps", "24000", "--ppo.envs", "16", "--episodes", "1", *OFFLINE]

# Trains in a process of its own, which sends itself a signal just after a checkpoint of each phase.
SIGNALLED = """
import os, signal, sys
from passerby.cli.main import main
from passerby.methods import loop
from passerby.store.run import Run

loop.CHECKPOINT_SECONDS = 1e9
log, seen = Run.log, []

def log_and_signal(run, row):
    size = log(run, row)
    seen.append(row["phase"])
    if seen.count(sys.argv[2]) == 2:
        os.kill(os.getpid(), getattr(signal, sys.argv[1]))
    return size

Run.log = log_and_signal
sys.exit(main(sys.argv[3:]))
"""


def signalled(name, phase, *arguments):
    command = [sys.executable, "-c", SIGNALLED, name, phase, "train", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def assert_same_training(first, second):
    first, second = Run(first), Run(second)
    np.testing.assert_equal(*(load_checkpoint(run.checkpoint).arrays for run in (first, second)))
    logs = [[row | {"seconds": 0} for row in run.read_metrics()] for run in (first, second)]
    assert logs[0] == logs[1]


@pytest.fixture
def run(trained_run, tmp_path):
    return Run(shutil.copytree(trained_run, tmp_path / "run"))


@posix_only
def test_stopping_in_every_phase_changes_no_bit_of_the_result(cli, refused, tmp_path):
    cli("train", "wm-ppo", *SMALL, "--out", tmp_path / "whole")
    resume = []
    for phase, name in zip(PHASES, ["SIGKILL", "SIGINT", "SIGINT", "SIGKILL"], strict=True):
        stopped = signalled(name, phase, "wm-ppo", *SMALL, "--out", tmp_path / "parts", *resume)
        assert stopped.returncode == (130 if name == "SIGINT" else -signal.SIGKILL), stopped.stderr
        assert "Traceback" not in stopped.stderr
        if phase == "vision":
            assert "before it had a policy" in refused("eval", tmp_path / "parts")
        resume = ["--resume"]
    cli("train", "wm-ppo", "--episodes", 1, "--out", tmp_path / "parts", "--resume")
    assert_same_training(tmp_path / "whole", tmp_path / "parts")


@posix_only
def test_ppo_on_a_map_resumes_exactly_after_the_map_has_gone(cli, rooms_map, tmp_path):
    folder = shutil.copytree(rooms_map.parent, tmp_path / "map")
    options = "ppo", "--steps", 1500, "--ppo.envs", 16, "--episodes", 1, "--out"
    cli("train", *options, tmp_path / "whole", "--scene", folder)
    signalled("SIGINT", "controller", *options, tmp_path / "parts", "--scene", folder)
    shutil.rmtree(folder)
    cli("train", *options, tmp_path / "parts", "--resume")
    assert_same_training(tmp_path / "whole", tmp_path / "parts")
    result = cli("eval", tmp_path / "parts", "--episodes", 1)
    assert (result["scene"], result["robot"], result["level"]) == ("floor.yaml", "pepper", 10)


@posix_only
def test_dreamer_resumes_exactly_with_its_replay_drawn_again(cli, tmp_path, monkeypatch):
    options = ["dreamer", "--steps", 700, "--episodes", 1, "--world-model.windows", 2]
    for name, value in {"envs": 4, "replay": 512, "starts": 8, "steps-per-update": 30}.items():
        options += [f"--dreamer.{name}", value]
    cli("train", *options, "--out", tmp_path / "whole")
    log = Run.log

    def log_and_interrupt(run, row):
        if row["steps"] == 608:  # by when the oldest steps have been dropped
            signal.raise_signal(signal.SIGINT)
        return log(run, row)

    monkeypatch.setattr(Run, "log", log_and_interrupt)
    assert main(["train", *map(str, options), "--out", str(tmp_path / "parts")]) == 130
    cli("train", "dreamer", "--episodes", 1, "--out", tmp_path / "parts", "--resume")
    assert_same_training(tmp_path / "whole", tmp_path / "parts")


@posix_only
def test_a_full_disk_is_named_and_the_last_checkpoint_survives(run):
    import resource

    before = run.checkpoint.read_bytes()
    command = [sys.executable, "-m", "passerby", "train", "wm-ppo", "--steps", "3500", "--resume"]
    stopped = subprocess.run(
        [*command, "--out", run.folder],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert stopped.returncode == 2
    assert f"cannot write {run.checkpoint}" in stopped.stderr
    assert "Traceback" not in stopped.stderr
    assert run.checkpoint.read_bytes() == before
    assert not list(run.folder.glob(".partial*"))


def test_the_smallest_time_budget_passes_through_every_phase(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/wm-ppo-simple-1").mkdir(parents=True)
    result = cli("train", "wm-ppo", "--minutes", 0.0001, "--episodes", 1, *OFFLINE)
    run = Run(tmp_path / result["run"])
    assert run.folder.name == "wm-ppo-simple-2"
    assert [row["phase"] for row in run.read_metrics()] == PHASES
    assert not run.episodes.exists()
    for path, version in ((run.config, 7), (run.results, 1)):
        assert json.loads(path.read_text())["version"] == version


def test_a_run_is_never_overwritten_or_changed_by_resuming(refused, run):
    before = {path: path.read_bytes() for path in run.folder.iterdir()}
    train = "train", "wm-ppo", "--out"
    assert "--resume" in refused(*train, run.folder)
    assert "not an empty folder" in refused(*train, run.folder.parent)
    assert "--seed 0, not 1" in refused(*train, run.folder, "--resume", "--seed", 1)
    assert "--ppo.envs 16" in refused(*train, run.folder, "--resume", "--ppo.envs", 256)
    assert "a larger one" in refused(*train, run.folder, "--resume", "--steps", 10)
    assert "method" in refused("train", "ppo", "--out", run.folder, "--resume")
    assert "not a run folder" in refused(*train, run.folder.parent, "--resume")
    with run.writing():
        assert "another process" in refused(*train, run.folder, "--resume")
    assert all(path.read_bytes() == content for path, content in before.items() if path.exists())
    assert run.checkpoint.exists()


def test_a_damaged_checkpoint_is_refused_and_the_mend_works(cli, refused, run):
    run.checkpoint.write_bytes(run.checkpoint.read_bytes()[:5000])
    resume = "train", "wm-ppo", "--episodes", 1, "--resume", "--out"
    for command in (("eval",), resume):
        assert "copy checkpoint.previous.safetensors over it" in refused(*command, run.folder)
    shutil.copy(run.folder / "checkpoint.previous.safetensors", run.checkpoint)
    assert cli(*resume, run.folder)["steps"] >= 3000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--minutes", 1, "--steps", 5], "either"),
        (["--minutes", "nan"], "--minutes"),
        (["--minutes", 9000, "--world-model.frames", 2 * 10**7], "MB free"),
        (["--steps", 0], "--steps"),
        (["--seed", -1], "--seed"),
        (["--episodes", 0], "--episodes"),
        (["--ppo.envs", 10**7], "--ppo.envs"),
        (["--dreamer.envs", 8], "is for dreamer"),
        (["--world-model.targets", "images", "--ppo.input", "geometry"], "learned distances"),
        (["--size", "paper-large", "--world-model.architecture", "rssm"], "is a transformer"),
        (["--world-model.architecture", "gru", "--ppo.input", "z"], "the gru"),
        (["--data", "nowhere"], "check the path"),
        (["--model", "nowhere"], "check the path"),
    ],
)
def test_bad_options_are_named_and_leave_no_folder(
    refused, tmp_path, monkeypatch, options, message
):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**10))
    assert message in refused("train", "wm-ppo", *options, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]


def test_the_report_holds_its_videos_and_pictures(trained_run):
    page = Page(trained_run / "report.html")
    assert (page.tags.count("video"), page.tags.count("img")) == (2 + 1, 1 + 2)
    assert all(link.startswith("data:") for link in page.links)


@posix_only
def test_a_map_s_name_stays_text_in_the_report(cli, rooms_map, tmp_path):
    shutil.copy(rooms_map.with_suffix(".pgm"), tmp_path)
    path = shutil.copy(rooms_map, tmp_path / "<script>[red].yaml")
    cli("train", "ppo", "--scene", path, "--steps", 1, "--episodes", 1, "--out", tmp_path / "run")
    assert "script" not in Page(tmp_path / "run/report.html").tags


def test_help_imports_nothing_heavy():
    check = "import sys, passerby.cli.main; print({'torch', 'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


@posix_only
def test_a_video_that_does_not_fit_on_the_disk_is_an_error_and_leaves_no_file(tmp_path):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    noise = np.random.default_rng(0).integers(256, size=(3, 320, 640, 3), dtype=np.uint8)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, usual[1]))
    try:
        with pytest.raises(InputError, match="cannot write"):
            write_video(tmp_path / "full.mp4", noise)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not list(tmp_path.iterdir())
