"""report.html in headless Chromium, opened from disk."""

import shutil

import pytest

from sounding.publish import write
from sounding.publish.html import to_owner_html
from tests.reports import HOSTILE, Builder, chinese, english, guide, holding, hostile, no_evidence

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report. Any error, blocked resource or second request fails the test."""
    pages, faults = [], []

    def visit(report, fragment="", texts=None, **options):
        path = tmp_path / f"{len(pages)}" / "report.html"
        write(report, path.parent)
        if texts is not None:
            path.write_text(to_owner_html(report, texts), encoding="utf-8")
        address = path.as_uri()
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address + fragment)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


def test_a_sentence_opens_its_passage_in_context(visit):
    page = visit(english())
    page.get_by_text("Battery ferries cut energy cost").click()
    panel = page.locator("#panel")
    expect(panel.locator("mark")).to_contain_text("fell by 41% on the Alder route")
    expect(panel.locator("blockquote")).to_contain_text("Cedar charges at peak tariffs.")
    expect(panel.locator(".badge:visible")).to_have_text("supported")
    expect(panel).to_contain_text("published 2025-09")
    assert "ferries?id=7#:~:text=Energy%20cost" in panel.locator(".open").get_attribute("href")


@pytest.mark.parametrize("options", [{}, PHONE])
def test_a_long_passage_opens_on_the_supporting_sentence(visit, options):
    page = visit(guide(), **options)
    page.locator(".claim").first.click()
    expect(page.locator("#panel mark")).to_have_text("The night tariff starts at 22:00.")
    expect(page.locator("#panel mark")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Gulls nest")).to_be_hidden()
    page.locator(".expand").first.click()
    expect(page.get_by_text("Gulls nest")).to_be_visible()


def test_an_inference_shows_its_premises_and_counts_its_sources(visit):
    page = visit(guide())
    page.get_by_text("So timing decides it.").click()
    expect(page.locator("#count")).to_have_text("Sources 2")
    expect(page.locator("#premises li")).to_have_count(2)
    page.locator("#premises a").last.click()
    expect(page.locator(".current")).to_contain_text("Energy cost per crossing")


def test_the_panel_shows_the_sources_that_have_no_marker(visit):
    page = visit(guide())
    claim = page.locator(".claim", has_text="The line carried")
    expect(claim.locator(".cite")).to_have_count(3)
    claim.locator(".text").click()
    expect(page.locator("#panel .number")).to_have_text(["4", "5", "6", "2", "7"])


def test_the_marker_of_a_column_opens_its_first_cell(visit):
    page = visit(guide())
    page.locator("th .cite").click()
    expect(page.locator("#claim")).to_have_text("Alder · Energy cost: -41%")


def test_a_source_lists_the_sentences_that_cite_it(visit):
    page = visit(english())
    page.locator("#source-4 summary").click()
    expect(page.locator("#source-4 li")).to_have_count(3)
    page.locator("#source-4 li a").first.click()
    expect(page.locator(".current")).to_contain_text("The tariff seems")


def test_the_owner_can_open_a_local_source_at_the_passage(visit):
    report = english()
    notes = report.evidence[2]
    around = report.context[notes.id]
    text = "😀" + around.before[1:] + notes.quote + " </script> The last line."
    page = visit(report, texts={notes.source: text})
    page.get_by_text("Twelve minutes", exact=True).click()
    expect(page.locator("#panel blockquote")).to_contain_text("Ice on the connector")
    page.get_by_text("Open in the source").click()
    expect(page.locator("#reader mark")).to_have_text(notes.quote)
    expect(page.locator("#reader")).to_contain_text("</script> The last line.")


def test_back_closes_the_panel_and_the_address_can_be_copied(visit):
    page = visit(english(), permissions=["clipboard-read", "clipboard-write"])
    page.locator(".cite").first.click()
    page.locator("#next").click()
    page.locator("#permalink").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    assert page.url.endswith("report.html#claim-C3")
    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()
    assert page.url.endswith("report.html")


def test_the_arrow_keys_scroll_the_panel(visit):
    page = visit(guide(), **PHONE)
    page.get_by_text("The line carried").click()
    page.keyboard.press("ArrowDown")
    assert page.locator("#panel-body").evaluate("body => body.scrollTop") > 0


def test_a_copy_has_no_colours_and_no_links_into_the_file(visit):
    page = visit(english(), color_scheme="dark", permissions=["clipboard-read", "clipboard-write"])
    page.locator("article > p").first.select_text()
    page.keyboard.press("Control+c")
    copied = page.evaluate(
        "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    )
    assert "[2, p. 4]" in copied
    assert not any(words in copied for words in ("color", "href", "file:"))


def test_a_table_downloads_as_csv(visit):
    page = visit(guide())
    with page.expect_download() as download:
        page.get_by_text("Download CSV").first.click()
    lines = download.value.path().read_text(encoding="utf-8-sig").splitlines()
    assert lines[2] == '"Birch","-28%","\'=1+1 at night",""'


def test_the_clicked_citation_comes_first_and_a_calculation_shows_its_inputs(visit):
    page = visit(english())
    page.locator("[data-verdict=analysis] .cite").last.click()
    expect(page.locator("#panel .number")).to_have_text(["4", "1"])
    page.get_by_text("That is 25% more").click()
    expect(page.locator("#panel .number")).to_have_text(["3", "2", "5"])
    expect(page.locator("#panel .listing")).to_contain_text("= 25.0")


def calculated(*sentences):
    b = Builder()
    rows = b.cite("/library/sales.csv", "sales", "^Region: East; Revenue: 5^", "row 1–7")
    result = b.cite(
        "calculation:sales",
        "Sales by region",
        "^| Region | Revenue (USD) | Margin (%) |\n| --- | --- | --- |\n"
        "| East | 21765000 | 22 |\n| West | 2488000 | -13.9952 |\n| North | 348200 | 14.2 |\n\n"
        "sales.csv: 144 rows read\n\nSELECT region, 'revenue was million' FROM sales^",
        inputs=(rows,),
    )
    return holding(b, b.block(tuple(b.say(text, result) for text in sentences)))


def test_a_calculation_opens_on_the_cells_that_the_claim_uses(visit):
    used = {
        "Revenue in the East was $21.8 million, at a margin of 22%.": ["21765000", "22"],
        "The margin in the West was -14% in FY2025.": ["-13.9952"],
        "North sold about 348,000.": ["348200"],
        "Im Westen waren es 2,5 Millionen.": ["2488000"],
        "Only 2 regions made money.": [],
    }
    page = visit(calculated(*used), **PHONE)
    page.locator(".claim").first.click()
    expect(page.locator(".result")).to_contain_text("East · Revenue (USD): 21765000")
    for cells in used.values():
        expect(page.locator(".result mark")).to_have_text(cells)
        expect(page.locator(".result mark, .result td").first).to_be_in_viewport(ratio=1)
        expect(page.locator(".result pre")).to_be_hidden()
        page.keyboard.press("ArrowRight")
    expect(page.locator("#panel")).to_contain_text("sales.csv: 144 rows read")
    expect(page.locator("#panel")).not_to_contain_text("row 1–7")
    page.locator(".result .expand").click()
    expect(page.locator(".result pre")).to_be_visible()


def test_the_keyboard_opens_steps_and_returns(visit):
    page = visit(english())
    page.locator(".cite").first.press("Enter")
    expect(page.locator("#panel-body")).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#position")).to_have_text("2 / 12")
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator(".cite").nth(1)).to_be_focused()


def test_a_claim_has_an_address(visit):
    expect(visit(english(), "#claim-C3").locator("#claim")).to_contain_text("The Alder line")


def test_the_second_view_shows_tasks_and_usage(visit):
    page = visit(english())
    expect(page.locator("#research")).to_be_hidden()
    page.get_by_role("link", name="How the research went").click()
    expect(page.locator("#report")).to_be_hidden()
    expect(page.locator(".roadmap path")).to_have_count(4)
    expect(page.locator(".figures")).to_contain_text("$0.27")
    page.locator(".box").nth(1).click()
    expect(page.get_by_text("ferry charging tariff")).to_be_visible()


def test_the_second_view_has_findings_every_search_the_time_and_an_unknown_cost(visit):
    research = visit(guide(), "#research").locator("#research")
    expect(research.locator(".queries li")).to_have_text(["a", "quay charger limit"])
    expect(research.locator(".figures dd").nth(1)).to_have_text("2")
    expect(research.locator(".figures")).to_contain_text("2 min 5 s")
    expect(research.locator(".figures")).to_contain_text("Costunknown")
    expect(visit(guide(), "#research", texts={}).locator(".finding")).to_have_text("Night.")


def test_a_chart_is_a_picture_and_its_values_can_be_checked(visit):
    page = visit(english())
    assert page.locator("figure img").evaluate("image => image.naturalWidth") > 0
    page.locator("figcaption .cite").click()
    expect(page.locator(".current")).to_have_text("-41%")
    expect(page.locator(".current")).to_be_visible()


def test_markup_shows_as_text(visit):
    page = visit(hostile(), bypass_csp=True)
    page.locator(".cite").first.click()
    expect(page.locator("#report h1")).to_have_text(HOSTILE)
    expect(page.locator("#panel mark").first).to_have_text(HOSTILE)
    assert page.evaluate("window.pwned") is None
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    for link in page.locator("a").all():
        assert link.get_attribute("href").startswith(
            ("#", "https://site.example/", "data:text/csv;")
        )


@pytest.mark.parametrize("sample", [english, chinese, guide, hostile])
def test_on_a_phone_nothing_overflows_and_the_sentence_stays_in_sight(visit, sample):
    page = visit(sample(), **PHONE)
    page.locator(".cite").nth(2).tap()
    expect(page.locator("#panel mark").first).to_be_attached()
    assert page.locator(".current").bounding_box()["y"] < page.locator("#panel").bounding_box()["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".table .scroll").evaluate_all(
        "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    page.locator("#to-research").tap()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_dark_on_screen_and_light_on_paper(visit):
    page = visit(english(), color_scheme="dark")
    page.locator(".cite").first.click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 28)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("#panel")).to_be_hidden()


def test_without_scripts_a_citation_leads_to_its_entry(visit):
    page = visit(english(), java_script_enabled=False)
    page.locator(".cite").nth(1).click()
    expect(page.locator("#source-2")).to_be_in_viewport()


def test_no_evidence_says_so(visit):
    expect(visit(no_evidence()).get_by_role("note")).to_contain_text("makes no claims")
