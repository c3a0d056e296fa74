import _thread
import ast
import html
import json
import pickle
import re
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import qbias

QUICK = {"alpha": [0.05, 0.1, 0.2], "steps": 1e5, "replicas": 4, "seed": 7}


def test_the_command_line_gives_the_same_numbers(command, tmp_path):
    result = qbias.run("ladder", algorithm="sarsa", **QUICK)
    flags = "run ladder --algorithm sarsa --alpha 0.05,0.1,0.2 --steps 1e5 --replicas 4 --seed 7"
    assert json.loads(command(*flags.split(), "--json").stdout) == result.to_dict() | {
        "details": None
    }
    assert command(*flags.split(), "--out", "out").stdout == repr(result)
    assert (tmp_path / "out" / "report.html").read_text() == result.to_html()
    assert result.estimate.tolist() == result.to_dict()["extrapolated"]["mean"]
    assert (
        qbias.predict("machine", alpha=0.1).to_json()
        == command("predict", "machine", "--alpha=0.1", "--json").stdout.strip()
    )


@pytest.mark.parametrize(
    "option",
    [
        {"alpha": 1.5},
        {"alpha": -1},
        {"steps": -3},
        {"steps": 0.5},
        {"replicas": 0},
        {"policy": "greedy"},
        {"discount": 2},
        {"init": "ones"},
    ],
)
def test_bad_input_is_refused_as_on_the_command_line_but_without_its_flags(command, option):
    with pytest.raises(ValueError) as caught:
        qbias.run("machine", **option)
    [(name, value)] = option.items()
    assert command("run", "machine", f"--{name}={value}").returncode == 2
    assert str(value) in str(caught.value)
    assert "--" not in str(caught.value)


def test_messages_name_keywords(tmp_path):
    (tmp_path / "list.csv").write_text("state,action,next,prob,reward\na,x,a,1,1\n")
    with pytest.raises(ValueError, match="discount=0.9"):
        qbias.Mdp.load(tmp_path / "list.csv")
    with pytest.raises(ValueError, match="`time_limit` is 0"):
        qbias.run("machine", time_limit=0)
    with pytest.raises(ValueError, match='`burn_in`: "-1" is not a whole number'):
        qbias.run("machine", burn_in=-1)
    with pytest.raises(ValueError, match="^in `policies`: .*greedy") as caught:
        qbias.compare(envs="machine", policies="greedy")
    assert "<text>" not in str(caught.value)


def test_numbers_may_be_of_any_type_that_stands_for_them():
    plain = qbias.run("machine", alpha=[0.1, 0.2], steps=10_000, replicas=2, seed=2**64 - 1)
    narrow = np.array([0.1, 0.2], dtype=np.float32)
    assert plain == qbias.run(
        "machine", alpha=narrow, steps=1e4, replicas=2.0, seed=np.uint64(2**64 - 1)
    )
    assert plain == qbias.run(
        "machine", alpha="0.1,0.2", steps="1e4", replicas="2", seed=str(2**64 - 1)
    )


def test_arrays_tables_and_frames_agree():
    result = qbias.run("machine", **QUICK)
    assert result.bias.shape == (3, 5) and result.replicas.shape == (4, 3, 5)
    np.testing.assert_allclose(result.replicas.mean(axis=0), result.mean)
    tables, frame = (
        result.table(result.bias),
        result.to_pandas().set_index(["alpha", "state", "action"]),
    )
    for entry, (state, action) in enumerate(result.entries):
        at = (result.states.index(state), result.actions.index(action))
        assert tables[1][at] == frame.bias[0.1, state, action] == result.bias[1, entry]
        assert (
            result.q[at] == result.estimate[entry]
            and result.table(result.status)[at] == result.status[entry]
        )
    assert np.isfinite(result.q).sum() == 5
    assert qbias.run(qbias.Mdp.load("machine"), discount=0.5, **QUICK).options["discount"] == 0.5


def test_results_pickle_and_show_their_report(tmp_path):
    results = [
        qbias.run("twins", **QUICK),
        qbias.predict("twins"),
        qbias.compare(envs="twins", steps=1e4),
    ]
    for number, result in enumerate(results):
        again = pickle.loads(pickle.dumps(result))
        assert again == result and again.to_pandas().equals(result.to_pandas())
        assert [warning.kind for warning in again.warnings] == [
            warning.kind for warning in result.warnings
        ]
        assert "<svg" in html.unescape(again._repr_html_())
        again.save(tmp_path / str(number))
        assert qbias.report(tmp_path / str(number)).read_text() == result.to_html()


def test_warnings_are_pythons():
    with pytest.warns(qbias.QbiasWarning) as caught:
        result = qbias.run("machine", alpha=0.1, steps=1e4, replicas=1)
    assert (
        "one-replica" in [warning.message.kind for warning in caught]
        and caught[0].filename == __file__
    )
    assert np.isnan(result.stderr).all()


@pytest.fixture
def interruptible():
    """A shell starts a background job with Ctrl-C ignored. There, the runs below would not end."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_another_thread_runs_meanwhile_and_can_interrupt(interruptible):
    """The run would take days, and the timer needs the interpreter's lock to end it."""
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        qbias.run("machine", steps=1e13)


def test_ctrl_c_ends_the_command(interruptible, tmp_path):
    process = subprocess.Popen(
        [sys.executable, "-m", "qbias", "run", "machine", "--steps=1e13", "--out=out"], cwd=tmp_path
    )
    while not (tmp_path / "out").exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == -signal.SIGINT


def advice(result, kind):
    """The keywords in the first alternative of a warning."""
    assert not any("--" in warning.message for warning in result.warnings)
    message = next(warning.message for warning in result.warnings if warning.kind == kind)
    found = re.findall(r'(\w+)=(\[[^]]*\]|"[^"]*"|[\d.e-]*\d)', message.split(" Or ")[0])
    assert found, message
    return {name: ast.literal_eval(value) for name, value in found}


@pytest.mark.parametrize(
    ("study", "options", "kind"),
    [
        (qbias.run, {"env": "river-swim", "steps": 5e5}, "stuck"),
        (qbias.run, {"env": "machine", "alpha": 0.1, "steps": 5e5}, "not-extrapolated"),
        (qbias.run, {"env": "twins", "extrapolation": 1, "steps": 5e5}, "doubtful-exponent"),
        (qbias.run, {"env": "twins", "policy": "epsilon-greedy:0", "steps": 1e5}, "unvisited"),
        (qbias.compare, {"envs": "machine", "steps": 2000}, "rarely-visited"),
        (qbias.compare, {"envs": "twins", "extrapolation": 1, "steps": 4e5}, "doubtful-exponent"),
    ],
)
def test_advice_names_keywords_and_works(study, options, kind):
    after = study(**options | advice(study(**options), kind))
    assert kind not in [warning.kind for warning in after.warnings]


def test_a_name_that_looks_like_a_flag_stays_as_it_is():
    ron = 'Table(discount: 0.5, start: {"a": 1}, transitions: [(state: "a", action: "x", next: "a", prob: 1), (state: "b --steps 5", action: "x", next: "a", prob: 1)])'
    assert "(b --steps 5/x)" in qbias.predict(qbias.Mdp.from_ron(ron)).warnings[0].message


def test_names_with_control_characters_reach_a_comparison():
    name = 'a\x00\x01\b\f\n\x7f"\\\u2028é'
    mdp = qbias.Mdp.from_arrays([[[1.0]]], [1], discount=0.5, name=name)
    options = qbias.compare(envs=mdp, name=name, steps=10).options
    assert options["name"] == name and options["envs"] == [name]


def test_a_refused_run_leaves_no_folder(tmp_path):
    with pytest.raises(ValueError):
        qbias.run("machine", alpha=7, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    qbias.predict("machine", threads=1, out=tmp_path / "out")
    assert (tmp_path / "out" / "report.html").exists()
