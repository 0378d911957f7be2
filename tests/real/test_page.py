"""The report in a real browser."""

import shutil
from dataclasses import replace

import pytest
from fakes.runs import write_run

from textattack_ext.report import report
from textattack_ext.results.records import Record

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
HOSTILE = "</script><script>document.title = 'ran'</script><img src=x> great {{ 7*7 }}"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture
def page():
    if not CHROMIUM:
        pytest.skip("needs Chromium or Chrome on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser.new_page()
        browser.close()


def record(attack, number):
    text = HOSTILE if number == 0 else f"😍 film number {number} is great"
    success = number % 2 == 0
    start = text.index("great")
    return Record(
        attack=attack,
        example_id=number,
        original=text,
        label=1,
        outcome="success" if success else "failure",
        adversarial=text.replace("great", "grand") if success else None,
        reason=None if success else "The victim held.",
        untried=number == 1,
        victim_queries=2 + number % 40,
        original_probabilities=[0.1, 0.9],
        adversarial_probabilities=[0.7, 0.3] if success else None,
        gates={"similarity": 0.91} if success else {},
        word_weights=[[start, start + 5, 2.0]],
    )


def test_5000_rows_can_be_filtered_and_paged_and_stay_text(tmp_path, page):
    attacks = ["first", "second^x='<i>$\\bad{$'"]
    run = write_run(tmp_path, [record(attack, n) for n in range(2500) for attack in attacks])
    report(run)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((run / "report.html").as_uri())

    assert "on 1250 of the 2500 examples" in page.inner_text("h1")
    assert page.locator("figure svg").is_visible()
    assert page.inner_text("#count") == "1–10 of 2500"
    first = page.locator("article").first
    assert first.locator(".text").first.inner_text() == HOSTILE
    assert first.locator(".answer").all_inner_texts() == ["positive 90%", "negative 70%"]
    assert (first.locator("del.for").inner_text(), first.locator("ins").inner_text()) == (
        "great",
        "grand",
    )
    assert "similarity 0.91" in first.inner_text()

    page.click("#next")
    assert page.inner_text("#count") == "11–20 of 2500"
    page.select_option("[name=attack]", attacks[1])
    page.select_option("[name=outcome]", "failure")
    page.fill("[name=search]", "NUMBER 2499")
    assert page.inner_text("#count") == "1–1 of 1"
    assert "The victim held." in page.inner_text("article")
    page.fill("[name=search]", "")
    page.select_option("[name=outcome]", "untried")
    assert page.inner_text("#count") == "1–1 of 1"

    assert page.title() == "Attack report: <b>v</b>"
    assert page.locator("img, i").count() == 0
    assert (requests, errors) == ([(run / "report.html").as_uri()], [])


def test_77_long_class_names_fit_a_laptop_and_a_phone(tmp_path, page):
    classes = [f"balance_not_updated_after_cheque_or_cash_deposit_{n}" for n in range(77)]
    attacks = [
        "xai-greybox",
        "rl-paraphrase",
        "stock-phrases",
        "surface-noise",
        "shared-textfooler",
    ]

    def spread(row):
        first, second = (
            [float(at == (row.example_id + by) % 77) for at in range(77)] for by in (0, 1)
        )
        scores = {"original_probabilities": first, "adversarial_probabilities": second}
        return replace(row, label=row.example_id % 77, **scores)

    rows = [spread(record(attack, n)) for n in range(100) for attack in attacks]
    report(run := write_run(tmp_path, rows, classes=classes))
    page.set_viewport_size({"width": 1200, "height": 800})
    page.goto((run / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth).length"
    broken = "all => all.filter(e => e.offsetHeight > 30).map(e => e.textContent)"
    assert page.eval_on_selector_all("html, .scroll", too_wide) == 0
    assert page.eval_on_selector_all("th .name, .answer", broken) == []
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.eval_on_selector_all("html, .card, .scroll:has(#kinds)", too_wide) == 0
