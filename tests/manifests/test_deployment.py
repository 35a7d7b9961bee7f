"""The container manifests fit their schemas and the bot. No container is run."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from bot.settings import Settings

ROOT = Path(__file__).parents[2]
COMPOSE = ROOT / "manifests/compose.yaml"
DOCKERFILE = (ROOT / "manifests/Dockerfile").read_text()
OBJECTS = {
    o["kind"]: o for o in yaml.safe_load_all((ROOT / "manifests/kubernetes.yaml").read_text())
}
POD = OBJECTS["Deployment"]["spec"]["template"]


@pytest.mark.parametrize("kind", OBJECTS)
def test_kubernetes_objects_fit_their_schemas(kind):
    kubernetes_validate.validate(OBJECTS[kind], "1.35", strict=True)


def test_the_compose_file_fits_its_schema():
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    done = subprocess.run([*check, COMPOSE], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_config_map_is_a_working_bot(tmp_path):
    for name, text in OBJECTS["ConfigMap"]["data"].items():
        (tmp_path / name).write_text(text)
    environment = os.environ | {"SAYSO_STATE_DIR": str(tmp_path / "state"), "REDIS_URL": ""}
    command = [sys.executable, "-m", "bot", "run", "name-replica"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert os.uname().nodename in done.stdout, done.stderr


def test_probes_and_deadlines_agree_with_the_settings():
    settings = Settings.model_validate(tomllib.loads(OBJECTS["ConfigMap"]["data"]["sayso.toml"]))
    [container] = POD["spec"]["containers"]
    compose = yaml.safe_load(COMPOSE.read_text())["services"]["bot"]
    assert container["ports"][0]["containerPort"] == settings.monitoring.port
    assert f":{settings.monitoring.port}/healthz" in DOCKERFILE
    assert POD["spec"]["terminationGracePeriodSeconds"] > 2 * settings.serve.grace_seconds
    assert int(compose["stop_grace_period"].removesuffix("s")) > 2 * settings.serve.grace_seconds


def test_the_port_for_alerts_is_exposed_and_the_monitoring_port_is_not():
    settings = Settings.model_validate(tomllib.loads(OBJECTS["ConfigMap"]["data"]["sayso.toml"]))
    ports = {port["name"]: port["containerPort"] for port in POD["spec"]["containers"][0]["ports"]}
    [exposed] = OBJECTS["Service"]["spec"]["ports"]
    [published] = yaml.safe_load(COMPOSE.read_text())["services"]["bot"]["ports"]
    assert OBJECTS["Service"]["spec"]["selector"] == POD["metadata"]["labels"]
    assert (settings.webhooks.host, settings.webhooks.port) == (
        "0.0.0.0",
        ports[exposed["targetPort"]],
    )
    assert published.endswith(f":{settings.webhooks.port}")
    assert f"EXPOSE {settings.webhooks.port}\n" in DOCKERFILE


def test_the_image_and_the_pod_run_as_the_same_unprivileged_user():
    [user] = re.findall(r"^USER (\d+)$", DOCKERFILE, re.M)
    assert int(user) == POD["spec"]["securityContext"]["runAsUser"] != 0


def test_the_budget_covers_the_pods_and_lets_one_go():
    budget = OBJECTS["PodDisruptionBudget"]["spec"]
    assert budget["selector"]["matchLabels"] == POD["metadata"]["labels"]
    assert budget["minAvailable"] == OBJECTS["Deployment"]["spec"]["replicas"] - 1 == 1


def test_the_build_context_holds_what_the_package_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    admitted = re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.M)
    assert {*packages, project["project"]["readme"], "constraints.txt"} <= set(admitted)
