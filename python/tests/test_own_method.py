"""Formulas and Python functions as methods."""

import functools
import re
import runpy
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import qbias

OPTIONS = {"envs": "machine", "alpha": [0.1, 0.2], "steps": 2000, "replicas": 4}


def q_learning(model, alpha, budgets, seed):
    """The textbook loop, from the model's arrays alone."""
    rng = np.random.default_rng(seed)
    q, total, last, mean, state = model.init, 0.0, [], [], -1
    cumulative, recorded = model.probability.cumsum(axis=2), set(budgets.tolist())
    for step in range(1, budgets[-1] + 1):
        if state < 0:
            state = rng.choice(len(q), p=model.start)
        explores = rng.random() < model.epsilon
        choices = (
            np.arange(model.actions[state])
            if explores
            else np.flatnonzero(q[state] == q[state].max())
        )
        action = choices[rng.integers(len(choices))]
        outcome = (state, action, np.searchsorted(cumulative[state, action], rng.random()))
        noise = (rng.normal(), rng.uniform(-1, 1), 2 * rng.integers(2) - 1)[
            model.noise_shape[outcome]
        ]
        value = 0 if model.next[outcome] < 0 else q[model.next[outcome]].max()
        target = model.reward[outcome] + model.noise_scale[outcome] * noise + model.discount * value
        q[state, action] += alpha * (target - q[state, action])
        state, total = model.next[outcome], total + q
        if step in recorded:
            last.append(q.copy())
            mean.append(total / step)
    return last, mean


def linear_in_alpha(model, alpha, budgets, seed, slope=3.0):
    """Step t has the table Q* + slope · α + 1/t, so every estimator's error is known."""
    q = np.zeros_like(model.init)
    for _ in range(300):
        values = np.append(np.where(np.isfinite(model.init), q, -np.inf).max(axis=1), 0)
        q = (model.probability * (model.reward + model.discount * values[model.next])).sum(axis=2)
    harmonic = np.cumsum(1 / np.arange(1, budgets[-1] + 1))
    offsets = np.array([1 / budgets, harmonic[budgets - 1] / budgets])
    return q + slope * alpha + offsets[:, :, None, None]


def errors(result, name):
    rows = [row for row in result.rows if row["algorithm"] == name]
    return {(row["step_size"], row["estimator"]): row["mean_error"] for row in rows}


def test_a_formula_is_the_method_that_it_spells():
    formula = qbias.predict("machine", algorithm="formula:2*logsumexp(q/2)", first_order=True)
    built_in = qbias.predict("machine", algorithm="soft-q:2", first_order=True)
    np.testing.assert_allclose(formula.coefficient, built_in.coefficient, rtol=1e-8)
    with pytest.raises(ValueError, match=r"(?s)did you mean `mean`.*\^\^\^\^"):
        qbias.run("machine", algorithm="formula:maen(q)")


def test_every_estimator_comes_from_the_tables_that_a_function_returns():
    result = qbias.compare(algorithms=linear_in_alpha, extrapolation=1, **OPTIONS)
    found = {key: error["value"] for key, error in errors(result, "linear_in_alpha").items()}
    inverse = 1 / np.arange(1, 2001)
    assert found["0.1", "last"] == pytest.approx(0.3 + inverse[-1])
    assert found["0.2", "full"] == pytest.approx(0.6 + inverse.mean())
    assert found["0.1", "tail"] == pytest.approx(0.3 + inverse[1000:].mean())
    assert found["0.1", "extrapolated"] == pytest.approx(inverse[500:1000].mean())


@pytest.mark.parametrize("env", ["machine", "twins"])
def test_a_textbook_loop_on_the_arrays_agrees_with_the_built_in(env, tmp_path):
    methods = {"mine": q_learning, "theirs": "q-learning"}
    result = qbias.compare(
        envs=env, algorithms=methods, alpha=0.2, steps=3000, replicas=24, out=tmp_path
    )
    mine, theirs = (errors(result, name)["0.2", "tail"] for name in methods)
    stderr = np.hypot(*((error["upper"] - error["value"]) / 2.07 for error in (mine, theirs)))
    assert abs(mine["value"] - theirs["value"]) < 4.5 * stderr
    for difference in result.to_dict()["differences"]:
        names = {result.rows[difference[side]]["algorithm"] for side in ("row", "baseline")}
        assert difference.get("is_unpaired", False) == (len(names) == 2)
    assert "not-paired" in [warning.kind for warning in result.warnings]
    assert "not paired" in (tmp_path / "report.html").read_text()


def test_an_error_fails_only_its_cell():
    methods = {
        "raises": lambda *_: 1 / 0,
        "shape": lambda model, *_: model.init,
        "nan": lambda *arguments: linear_in_alpha(*arguments) * np.nan,
        "fine": "sarsa",
    }
    cells = qbias.compare(algorithms=methods, **OPTIONS).cells
    assert [cell["state"] for cell in cells] == ["failed"] * 3 + ["done"]
    for cell, cause in zip(
        cells, ["ZeroDivisionError.*test_own_method", "last, mean", "NaN"], strict=False
    ):
        assert re.search(cause, cell["error"]), cell["error"]


def test_executors_give_the_same_result_and_a_lambda_that_cannot_travel_fails_alone():
    methods = [linear_in_alpha, "double-q"]
    with ThreadPoolExecutor(2) as executor:
        spread = qbias.compare(algorithms=methods, executor=executor, **OPTIONS)
    assert spread == qbias.compare(algorithms=methods, **OPTIONS)
    with ProcessPoolExecutor(1) as executor:
        result = qbias.compare(algorithms=[lambda *_: 0, "double-q"], executor=executor, **OPTIONS)
    assert [cell["state"] for cell in result.cells] == ["failed", "done"]


def test_a_folder_reuses_a_function_only_under_the_same_version(tmp_path):
    def error(slope, version):
        method = qbias.Method(functools.partial(linear_in_alpha, slope=slope), version=version)
        result = qbias.compare(algorithms=[method, "sarsa"], out=tmp_path, **OPTIONS)
        assert qbias.merge(tmp_path).rows == result.rows
        return errors(result, "linear_in_alpha")["0.1", "last"]["value"]

    found = [error(1, None), error(2, None), error(3, "a 1"), error(4, "a 1"), error(5, 2)]
    np.testing.assert_allclose(found, [0.1, 0.2, 0.3, 0.3, 0.5], atol=1e-3)


def test_a_function_that_stays_at_the_initial_table_is_flagged():
    def still(model, alpha, budgets, seed):
        return np.broadcast_to(model.init, (2, len(budgets), *model.init.shape))

    result = qbias.compare(algorithms=[still, linear_in_alpha], **OPTIONS | {"alpha": 0.1})
    assert all(row["is_flagged"] for row in result.rows if row["algorithm"] == "still")
    assert any("has moved only 0%" in warning.message for warning in result.warnings)


def test_a_function_is_not_run_under_a_policy_that_it_may_not_follow():
    cells = qbias.compare(algorithms=q_learning, policies=["uniform", "softmax:1"], **OPTIONS).cells
    assert cells[0]["state"] == "done" and 'policies=["softmax"]' in cells[1]["error"]


def test_any_metric_can_rank():
    methods = ["q-learning", "formula:0"]
    first = [
        qbias.compare(algorithms=methods, rank_by=rank_by, **OPTIONS).rows[0]["algorithm"]
        for rank_by in (None, "rmse")
    ]
    assert first == methods


def test_a_function_can_estimate_another_fixed_point():
    method = qbias.Method(linear_in_alpha, estimates="soft-q:2")
    assert qbias.compare(algorithms=method, **OPTIONS).rows[0]["distance_to_q_star"] > 0.1


@pytest.mark.parametrize(
    ("env", "options"),
    [
        ("frozen-lake-4x4", {}),
        ("van-hasselt-3x3", {"time_limit": 6}),
        ("machine", {"policies": "softmax:3"}),
    ],
)
def test_the_example_without_its_one_change_is_q_learning(env, options):
    source = (Path(__file__).parents[1] / "examples" / "own_method.py").read_text()
    assert source.count("0.5") == 1
    scope = {}
    exec(source.replace("0.5", "1.0").partition("\nresult =")[0], scope)  # noqa: S102
    methods = {
        "mine": qbias.Method(scope["hysteretic"], policies=["softmax"]),
        "theirs": "q-learning",
    }
    result = qbias.compare(
        envs=env, algorithms=methods, alpha=0.3, steps=6000, replicas=24, **options
    )
    mine, theirs = (errors(result, name)["0.3", "tail"] for name in methods)
    stderr = np.hypot(*((error["upper"] - error["lower"]) / 4.14 for error in (mine, theirs)))
    assert abs(mine["value"] - theirs["value"]) < 4.5 * stderr


def test_the_example_runs():
    result = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "own_method.py"))["result"]
    assert [cell["state"] for cell in result.cells] == ["done"] * 3


@pytest.mark.filterwarnings("ignore::qbias.QbiasWarning")
def test_a_function_starts_from_the_random_tables_of_the_other_methods():
    def still(model, alpha, budgets, seed):
        assert np.isnan(model.epsilon)
        return np.broadcast_to(model.init, (2, len(budgets), *model.init.shape))

    result = qbias.compare(
        **OPTIONS | {"alpha": 1e-12},
        algorithms=["q-learning", qbias.Method(still, policies=["epsilon-greedy:visits"])],
        policies="epsilon-greedy:visits:0.5",
        init="normal:3",
        estimators="last",
    )
    ours, theirs = result.metric("sd")
    assert ours == pytest.approx(theirs) and ours > 1


@pytest.mark.filterwarnings("ignore::qbias.QbiasWarning")
def test_a_sweep_gives_its_parameters_to_the_frame_on_any_executor():
    options = OPTIONS | {
        "algorithms": {"Q": "q-learning", "mix": "formula:$w*max(q)+(1-$w)*mean(q)"},
        "sweep": {"w": np.array([0.5, 1.0]), "policies": ["uniform", "softmax:2"], "rank": [7]},
        "init": "$rank",
    }
    result = qbias.compare(**options)
    with ThreadPoolExecutor(2) as executor:
        assert qbias.compare(**options, executor=executor).to_dict() == result.to_dict()
    frame = result.to_pandas()
    assert set(frame["parameter_rank"]) == {7} and list(frame["policies"]) == list(frame["policy"])
    tails = frame.query("estimator == 'tail' and step_size == '0.1' and policy == 'uniform'")
    overestimation = tails.set_index(["algorithm", "w"])["overestimation"]
    assert overestimation["mix", 1.0] == pytest.approx(overestimation["Q", 0.5])
    assert overestimation["mix", 0.5] < overestimation["Q", 0.5]


def test_a_function_gets_its_swept_values_and_goes_by_its_label(tmp_path):
    seen = set()

    def constant(model, alpha, budgets, seed, level, mood="calm", unswept=7):
        seen.add((level, mood, unswept))
        tables = np.broadcast_to(model.init + level, (len(budgets), *model.init.shape))
        return tables, tables

    result = qbias.compare(
        envs="machine",
        algorithms={"Q": "q-learning", "mine": constant},
        sweep={"level": [-1, 8, 20.5], "mood": ["very calm"]},
        alpha=0.001,
        steps=100,
        replicas=4,
        out=tmp_path,
    )
    assert seen == {(level, "very calm", 7) for level in [-1, 8, 20.5]}
    [best] = result.recommendations
    assert (best["algorithm"], best["parameters"], best["edges"]) == ("mine", {"level": 8}, [])
    shown = [
        repr(result),
        *map(str, result.warnings),
        (tmp_path / "results.tex").read_text("utf-8"),
    ]
    assert not any("custom" in text for text in [*shown, result.to_html()])
