import json
import shutil

import pytest

from passerby.apps import study as runner
from passerby.core.recipes import resolve
from passerby.store.checkpoint import load_checkpoint
from passerby.studies.experiments.catalog import STUDIES
from passerby.studies.experiments.design import ABOVE, ALIKE, Claim, Entry, Study
from passerby.studies.experiments.findings import judged, summary

TINY = {
    "channels": 2,
    "decoder_channels": 4,
    "latent": 8,
    "decoded": 4,
    "windows": 2,
    "targets": "images",
}
PPO = {"envs": 4, "width": 8}


def test_an_interval_by_hand():
    assert summary([1, 2, 3])["interval"] == pytest.approx(
        [2 - 4.303 / 3**0.5, 2 + 4.303 / 3**0.5], abs=1e-3
    )
    assert summary([1])["interval"] is None


@pytest.mark.parametrize(
    ("gains", "band", "verdict"),
    [
        ([0.10, 0.11, 0.12], ABOVE, "held"),
        ([-0.10, -0.11, -0.12], ABOVE, "did not hold"),
        ([0.01, 0.10, 0.30], ABOVE, "undecided"),
        ([0.30], ABOVE, "undecided"),
        ([-0.01, 0.0, 0.01], ALIKE, "held"),
        ([-0.10, 0.0, 0.10], ALIKE, "undecided"),
        ([0.0, 0.0, 0.0], ALIKE, "undecided"),
    ],
)
def test_a_verdict_needs_the_whole_interval(gains, band, verdict):
    scores = {"new": {"here": [0.5 + gain for gain in gains]}, "old": {"here": [0.5] * len(gains)}}
    assert judged(Claim("", "new", "old", band), scores)["verdict"] == verdict


def test_one_column_can_fail_a_claim_and_two_failures_are_not_alike():
    new = {"near": [0.11, 0.12, 0.13], "far": [0.01, 0.02, 0.03]}
    scores = {"new": new, "old": {"near": [0.05] * 3, "far": [0.05] * 3}}
    assert judged(Claim("", "old", "new", ABOVE, ("far",)), scores)["verdict"] == "held"
    each = judged(Claim("", "new", "old", ABOVE, in_each=True), scores)
    assert (each["verdict"], each["compared"]) == ("did not hold", "new minus old, in far")
    assert judged(Claim("", "new", "old", ALIKE), scores)["verdict"] == "held"
    assert judged(Claim("", "new", "old", ALIKE, floor=0.2), scores)["verdict"] == "undecided"


@pytest.mark.parametrize("name", STUDIES)
def test_studies_are_well_formed_and_test_features_on_images_alone(name):
    study = STUDIES[name]
    rows = {entry.row for entry in study.entries} | {"last frame", "grey"}
    rows |= {row for entry in study.entries for row in entry.stacks}
    assert all({claim.row, claim.other} <= rows for claim in study.claims)
    assert {entry.model for entry in study.entries} <= {
        None,
        *(entry.row for entry in study.shared),
    }
    for entry in (*study.shared, *study.entries):
        settings = resolve(entry.method, "small", entry.settings)
        if entry.method == "world-model":
            model = settings["world_model"]
            assert (model.targets, model.person_weight) == ("images", 0)


def declare(monkeypatch, *entries, **more):
    shared = Entry("M", "world-model", "simple", settings={"world_model": TINY})
    monkeypatch.setitem(
        STUDIES,
        "toy",
        Study(
            "<b>",
            "",
            entries,
            (Claim("Wins", entries[0].row, entries[1].row, ABOVE),),
            (shared,),
            **more,
        ),
    )
    return "study", "toy", "--minutes", 0.01, "--episodes", 1, "--out"


def test_a_study_gives_equal_steps_and_resumes_where_it_stopped(
    cli, refused, monkeypatch, tmp_path
):
    command = declare(
        monkeypatch,
        Entry("end", "ppo", "simple", settings={"ppo": PPO}),
        Entry("z", "wm-ppo", "simple", settings={"ppo": PPO | {"input": "sequence"}}, model="M"),
        equal_steps=True,
    )
    scores, scored = runner._Runner._scores, []

    def fail_at_the_third(*arguments):
        scored.append(arguments[1].row)
        if len(scored) == 3:
            raise OSError("the power failed")
        return scores(*arguments)

    monkeypatch.setattr(runner._Runner, "_scores", fail_at_the_third)
    refused(*command, tmp_path / "a", "--seeds", 2)
    assert "--resume" in refused(*command, tmp_path / "a")
    assert "seeds 2, not 3" in refused(*command, tmp_path / "a", "--seeds", 3, "--resume")
    shutil.move(tmp_path / "a", tmp_path / "b")
    result = cli("study", "toy", "--out", tmp_path / "b", "--resume")
    assert scored == ["end", "z", "end", "end", "z"]
    assert len({run["steps"] for run in result["runs"][1:]}) == 1
    assert len(result["table"]["z"]["simple"]["seeds"]) == 2
    assert "<b>" not in (tmp_path / "b/report.html").read_text()


def test_a_probe_leaves_the_encoder_that_it_reads_unchanged(cli, monkeypatch, tmp_path):
    command = declare(
        monkeypatch, Entry("taken", "probe", "simple", model="M"), Entry("own", "probe", "simple")
    )
    result = cli(*command, tmp_path / "study", "--seeds", 1)
    assert list(result["table"]["own"]) == ["depth error", "labels error", "people found"]
    runs = tmp_path / "study/runs"
    source, probe = (
        load_checkpoint(runs / name / "checkpoint.safetensors").arrays
        for name in ("shared-M", "taken-in-simple-seed-0")
    )
    taken = {
        name.replace("world_model.vision.", ""): a
        for name, a in source.items()
        if ".encoder." in name
    }
    assert len(taken) == 10
    assert all((probe[name] == array).all() for name, array in taken.items())
    assert (
        json.loads((tmp_path / "study/results.json").read_text())["findings"] == result["findings"]
    )


def test_bad_options_leave_no_folder(refused, tmp_path):
    out = "--out", tmp_path / "study"
    assert "choose from end-to-end" in refused("study", "figure-5", *out)
    assert "choose from simple, modern, replica" in refused(
        "study", "table-1", "--only", "city", *out
    )
    assert "--seeds" in refused("study", "scope", "--seeds", 0, *out)
    assert "manifest.json" in refused("study", "scope", "--data", tmp_path, *out)
    assert not (tmp_path / "study").exists()
