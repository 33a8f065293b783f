"""Machine files and `osscand calibrate`."""

import json
import os
import shutil

import pytest
from models import MODELDUMP, dump
from support import CASES, OSSCAND, ROOT, run

KERNELS = CASES / "model" / "kernels.c"
SAMPLES = {kind: CASES / "model" / f"{kind}-v1.json" for kind in ("host", "device")}


def triad(kind, machine, env=None):
    return dump(KERNELS, f"--{kind}={machine}", env=env)["triad"]["loops"][0][kind]["seconds"]


@pytest.mark.parametrize("path", sorted((ROOT / "machines").glob("*.json")), ids=lambda p: p.stem)
def test_a_built_in_machine_loads_and_gives_every_source(path):
    machine = json.loads(path.read_text())
    parts = [machine, *machine.get("caches", [])]
    assert all(f["source"] for part in parts for f in part.values() if isinstance(f, dict))
    assert machine["name"] == path.stem
    assert triad(machine["kind"], path.stem.upper()) > 0


@pytest.mark.parametrize("kind", SAMPLES)
def test_units_and_the_way_a_file_is_saved_change_nothing(tmp_path, kind):
    machine = json.loads(SAMPLES[kind].read_text())
    machine["memory_bandwidth"] = {
        "value": machine["memory_bandwidth"]["value"] * 1e3,
        "unit": "MB/s",
    }
    machine["description"] = "Zoë's"
    text = json.dumps(machine, indent=1, ensure_ascii=False).replace("\n", "\r\n\r\n")
    (tmp_path / "m.json").write_bytes(b"\xef\xbb\xbf" + text.encode("latin-1"))
    assert triad(kind, tmp_path / "m.json") == pytest.approx(triad(kind, SAMPLES[kind]))


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda m: m.pop("clock"), "clock is missing"),
        (lambda m: m.update(clok=m.pop("clock")), "clok is not a known field"),
        (lambda m: m.update(clock=2.7), "clock must be like"),
        (lambda m: m["clock"].update(value="fast"), "clock must be like"),
        (lambda m: m["clock"].update(unit="GB/s"), 'clock has the unit "GB/s"'),
        (lambda m: m["cores"].update(value=0), "cores is 0"),
        (lambda m: m["caches"][1].pop("ways"), "caches[1].ways is missing"),
        (lambda m: m.update(caches=[]), "caches must be"),
        (lambda m: m.update(version=2), "version must be 1"),
        (lambda m: m.update(kind="device"), 'kind is "device"'),
    ],
)
def test_a_bad_field_is_named(tmp_path, change, words):
    machine = json.loads(SAMPLES["host"].read_text())
    change(machine)
    (tmp_path / "m.json").write_text(json.dumps(machine))
    result = run(MODELDUMP, "--host=m.json", KERNELS, cwd=tmp_path, status=1)
    assert f"m.json: {words}" in result.stderr


def test_an_unknown_name_gets_the_list():
    message = run(MODELDUMP, "--device=h101", KERNELS, status=1).stderr
    assert "h100" in message and "epyc" not in message


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    run("cc", "-shared", "-fPIC", CASES / "model" / "cuda_driver.c", "-o", folder / "libcuda.so.1")
    return {"LD_LIBRARY_PATH": str(folder)}


@pytest.mark.plain
def test_calibration_becomes_the_default_host(tmp_path, driver):
    env = {**driver, "XDG_CONFIG_HOME": str(tmp_path)}
    printed = run(OSSCAND, "calibrate", env=env).stdout
    host = json.loads(printed)
    assert 1 <= host["cores"]["value"] <= os.cpu_count()
    assert host["divide_latency"]["value"] > host["add_latency"]["value"]
    (tmp_path / "printed.json").write_text(printed)
    assert triad("host", "default", env) == triad("host", tmp_path / "printed.json")
    assert triad("device", "local", env) > 0


def test_a_gpu_is_described_by_its_driver(tmp_path, driver):
    run(OSSCAND, "calibrate", "--device", "-o", tmp_path / "gpu.json", env=driver)
    device = json.loads((tmp_path / "gpu.json").read_text())
    assert device["description"] == "Test GPU"
    assert [device[name]["value"] for name in ("units", "clock", "l2_size")] == [80, 1.53, 6]


@pytest.mark.parametrize(
    "call, words", [("init", "no NVIDIA GPU"), ("allocate", "allocating"), ("launch", "launching")]
)
def test_a_driver_failure_is_reported_and_writes_nothing(tmp_path, driver, call, words):
    output = tmp_path / "gpu.json"
    result = run(
        OSSCAND, "calibrate", "--device", "-o", output, env={**driver, "FAIL": call}, status=1
    )
    assert words in result.stderr and not output.exists()


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs the CUDA toolkit")
def test_the_gpu_kernels_assemble(tmp_path):
    run("ptxas", "-arch=sm_80", ROOT / "candidate/model/calibrate.ptx", "-o", tmp_path / "k.cubin")
    assert (tmp_path / "k.cubin").stat().st_size > 0
