def test_wm_ppo_learns_to_steer_by_its_camera(cli, rooms_map, tmp_path):
    """About a minute. The margins are wide, since the result differs between processors."""
    options = "--scene", rooms_map, "--steps", 200_000, "--ppo.envs", 64, "--episodes", 1
    cli("train", "wm-ppo", *options, "--out", tmp_path)
    trial = "--scene", rooms_map, "--split", "validation", "--episodes", 200
    seeing, blind = cli("eval", tmp_path, *trial), cli("eval", tmp_path, *trial, "--blind")
    assert seeing["success"] > blind["success"] + 0.1
    assert seeing["collision"] < cli("eval", "straight", *trial)["collision"] - 0.1
