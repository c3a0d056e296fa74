"""The reports in headless Chromium, which must be on the PATH or named by CHROMIUM."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import qbias

NAME = '</text></svg><img src="x" onerror="window.hit = 1"> & é'
GRID = f'Grid(name: r#"{NAME}"#, discount: 0.9, slip: 0.2, map: ["S.#", "..G"], tiles: {{\'G\': (kind: Terminal, reward: 1.0)}})'
# The texts that reach beyond their picture, or into another text.
CLASHES = """svg => {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
    const isOut = box => box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom;
    return texts.filter(([, box], i) => isOut(box) || texts.slice(0, i).some(([, other]) => meet(box, other))).map(([text]) => text);
}"""


@pytest.fixture(scope="module")
def browser():
    path = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    assert path, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.parametrize(
    ("study", "pictures", "verb"),
    [
        (lambda mdp: qbias.run(mdp, steps=2e5), 4, "run"),
        (lambda mdp: qbias.predict(mdp, alpha=[0.05, 0.1]), 2, "predict"),
        (
            lambda mdp: qbias.compare(envs=mdp, algorithms=["sarsa", "double-q"], steps=1e5),
            4,
            "compare",
        ),
    ],
)
def test_a_report_opens_offline(browser, tmp_path, study, pictures, verb):
    study(qbias.Mdp.from_ron(GRID)).save(tmp_path)
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto((tmp_path / "report.html").as_uri())

    assert (requests, complaints) == ([page.url], [])
    assert NAME in page.inner_text("main") and page.locator("img, script").count() == 0
    tops = [
        page.locator(part).first.bounding_box()["y"]
        for part in ["#verdict", "#warnings", "figure", "table", "#command"]
    ]
    assert tops == sorted(tops) and page.inner_text("main > :last-child").startswith(
        f"qbias {verb} "
    )
    assert [svg.evaluate(CLASHES) for svg in page.locator("figure svg").all()] == [[]] * pictures
    for picture in tmp_path.glob("*.svg"):
        page.goto(picture.as_uri())
        assert page.locator("parsererror").count() == 0 and page.locator("text").count() > 0
