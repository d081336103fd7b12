"""A two-node Ray cluster on loopback. `.ci/run` shows the environment that this needs."""

import os
import secrets
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from helpers import dronecats, episode, flights_of, plan_of, records, start, varied, write
from mock_endpoint import steer_by_pixels
from own_models import RED, png, saved, textured_card

# Keeps Ray on loopback, and from reporting to anyone.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
cluster_utils = pytest.importorskip("ray.cluster_utils", reason="needs the ray extra")


@pytest.fixture(scope="module")
def cluster():
    logs = Path(tempfile.mkdtemp())  # short, since it holds Ray's sockets
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 200 << 20}
    head = node | {"include_dashboard": False}
    os.environ["RAY_TMPDIR"] = str(logs)
    made = cluster_utils.Cluster(initialize_head=True, head_node_args=head)
    yield made, made.add_node(**node), logs
    made.shutdown()
    shutil.rmtree(logs)


def test_any_parallel_and_a_cluster_that_loses_a_node_fly_alike(cluster, endpoint, tmp_path):
    nodes, doomed, logs = cluster
    server = endpoint(steer_by_pixels)
    command = ("fly", write(tmp_path, *varied(16)), *server.args, "--api-key-env", "KEY")
    env = {"KEY": "the-secret-of-this-run"}
    for parallel in (1, 16):
        dronecats(*command, "--parallel", parallel, "--out", tmp_path / str(parallel), env=env)
    calls = len(server.requests) // 2
    with start(*command, "--ray", nodes.address, "--out", tmp_path / "ray", env=env) as process:
        while len(server.requests) < 2.4 * calls and process.poll() is None:
            time.sleep(0.02)
        nodes.remove_node(doomed, allow_graceful=False)
        out, err = process.communicate(timeout=200)
    assert process.returncode == 0, out + err
    assert len(server.requests) <= 3 * calls + 1  # only the dead node's call is made again
    assert flights_of(tmp_path / "1") == flights_of(tmp_path / "16") == flights_of(tmp_path / "ray")
    assert server.requests[-1].headers["authorization"] == "Bearer the-secret-of-this-run"
    assert not any(b"the-secret" in path.read_bytes() for path in logs.rglob("*") if path.is_file())


def test_a_budget_and_a_pilot_of_the_users_own_reach_the_nodes(cluster, endpoint, tmp_path):
    ray, server = ("--ray", cluster[0].address), endpoint(steer_by_pixels)
    path = write(tmp_path, *varied(4))
    result = dronecats("fly", path, *server.args, *ray, "--max-calls", 10, cwd=tmp_path, status=1)
    assert len(server.requests) == 10 and "missing" in result.stdout
    (run,) = (tmp_path / "runs").iterdir()
    assert plan_of(run)["learned"]["model"]["token_caps"] == [4096, 4096]
    dronecats("fly", path, *server.args, *ray, "--out", run)
    steps = (records(run, f"e{n}", "decision") for n in range(4))
    assert len(server.requests) == sum(map(len, steps))
    assert "4/4" in dronecats("fly", path, *ray, cwd=tmp_path).stdout  # the oracle
    (tmp_path / "mine.py").write_text('def pilot(_):\n    return \'{"action": "finished"}\'\n')
    path = write(tmp_path, episode(starts=[{"position": [8, 0, 0]}]))
    assert "1/1" in dronecats("fly", path, "--pilot", "mine:pilot", *ray, cwd=tmp_path).stdout


def test_a_map_and_its_model_reach_the_nodes(cluster, tmp_path):
    pytest.importorskip("trimesh", reason="needs the meshes extra")
    textured_card(tmp_path, png([[RED]]))
    screen = '{"name": "screen", "asset": "card.obj", "position": [5, 0, 0]}'
    saved(tmp_path / "yard.json", f'{{"version": 1, "props": [{screen}]}}')
    command = ("fly", write(tmp_path, episode(map="yard.json")), "--camera", "320x180")
    dronecats(*command, "--out", tmp_path / "here")
    # A node is told no path, so it cannot read the files from the disk that it shares here.
    dronecats(*command, "--ray", cluster[0].address, "--out", tmp_path / "ray")
    assert flights_of(tmp_path / "ray") == flights_of(tmp_path / "here")
