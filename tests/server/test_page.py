"""The web page in headless Chromium."""

import shutil

import pytest

from tests.corpus import QUESTION
from tests.scripted import Response
from tests.server.conftest import UNCLEAR

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
MARKUP = '<img src=x onerror="console.error(1)"><b>bold</b>'
PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open the page. A script error, a blocked resource or a request elsewhere fails the test."""
    pages, faults = [], []

    def visit(client, **options):
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: _is_fault(said) and faults.append(said.text))
        page.on("request", lambda sent: client.url in sent.url or faults.append(sent.url))
        page.goto(client.url)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


def _is_fault(said):
    return said.type == "error" and "status of 4" not in said.text


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_from_question_through_plan_edit_to_a_clicked_citation(visit, client, model, hold):
    model.script["router"] = lambda call: {**call.default(), **UNCLEAR}
    released = hold("writer")
    page = visit(client)
    page.get_by_label("What do you want to know?").fill(QUESTION)
    press(page, "Research")
    page.get_by_label("Which bridge?").fill("The one over the strait")
    page.keyboard.press("Enter")

    page.get_by_label("Section title").first.fill("My own title")
    expect(page.locator(".task.done").first).to_contain_text("T1")
    press(page, "Remove section")
    press(page, "Add a section")
    page.keyboard.type("Lorries")
    page.get_by_label("Unit title").last.fill("Lorries and traffic")
    page.get_by_label("Questions to answer").last.fill("What share are lorries?")
    page.locator(".section > .row").last.get_by_label("Move up").click()
    press(page, "Approve the plan")

    expect(page.locator("#units")).to_contain_text("Lorries make up 14%")
    page.reload()
    expect(page.locator("#units")).to_contain_text("Lorries make up 14%")
    released.set()
    report = page.frame_locator("iframe")
    expect(report.locator("#report > h2").nth(1)).to_have_text("My own title")
    expect(report.locator("#report > h2").nth(2)).to_have_text("Lorries")
    report.locator(".claim", has_text="Lorries make up 14%").first.locator(".cite").click()
    expect(report.locator("#panel mark").locator("visible=true")).to_contain_text("Lorries make up")
    report.get_by_text("Open in the source").first.click()
    expect(report.locator("#reader mark")).to_contain_text("Lorries make up")
    report.locator("#reader button").click()
    page.evaluate("history.back()")
    expect(report.locator("#panel")).to_be_hidden()


def test_markup_in_a_question_a_title_or_a_passage_is_text(visit, serve, hold):
    released = hold("writer")
    page = visit(serve(web=False))
    escaped = MARKUP.replace("<", "&lt;")
    html = f"<title>Ferry {escaped}</title><p>The ferry sign says {escaped} at the pier.</p>"
    file = {"name": "<b>.html", "mimeType": "text/html", "buffer": html.encode()}
    page.get_by_label("Add documents").set_input_files(file)
    expect(page.locator("#files")).to_contain_text("<b>.html")
    page.locator("#question").fill(f"What does the ferry sign say? {MARKUP}")
    page.get_by_label("Let me review the plan").uncheck()
    page.locator("#question").press("Control+Enter")
    expect(page.locator("#asked")).to_contain_text(MARKUP)
    expect(page.locator("#units .written").first).to_be_visible()
    expect(page.locator("main img, #units b, #asked b, .goal b")).to_have_count(0)
    released.set()
    report = page.frame_locator("iframe")
    report.locator(".cite").first.click()
    expect(report.locator("#panel mark").locator("visible=true")).to_contain_text(MARKUP)
    expect(report.locator("#panel h2").locator("visible=true")).to_contain_text(MARKUP)
    expect(report.locator("img")).to_have_count(0)
    page.get_by_role("link", name="Questions").click()
    expect(page.locator("#runs")).to_contain_text(MARKUP)


def test_a_past_run_is_reopened_downloaded_and_followed_up_behind_a_token(visit, serve, docs):
    client = serve(docs=[docs], token="the-token")
    client.headers["Authorization"] = "Bearer the-token"
    markdown = client.ended(client.start())["markdown"]
    page = visit(client, **PHONE)
    page.get_by_label("Token").fill("another")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Token").fill("the-token")
    press(page, "Sign in")
    page.get_by_role("link", name=QUESTION).click()
    expect(page.frame_locator("iframe").locator("h1").first).to_have_text("A scripted report")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(page, "Download")
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert download.value.path().read_text("utf-8") == markdown
    page.get_by_label("Ask a follow-up").fill("What about lorries?")
    press(page, "Ask")
    expect(page.frame_locator("iframe").locator("header")).to_contain_text("What about lorries?")


def test_a_run_is_cancelled_resumed_and_deleted(visit, client, model, hold):
    released = hold("writer")
    page = visit(client, locale="zh-CN")
    page.goto(f"{client.url}/#/runs/{client.start()}")
    press(page, "取消")
    expect(page.get_by_role("status")).to_have_text("已取消")
    model.script["writer"] = lambda call: Response(402, "No credit")
    released.set()
    press(page, "继续研究")
    expect(page.locator("#error")).to_contain_text("quota is spent")
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "删除")
    expect(page.locator("#question")).to_be_visible()
    assert client.get("/runs").json() == []


def test_the_langserve_playground_runs_a_question(browser, client):
    page = browser.new_page()
    page.route(lambda url: not url.startswith(client.url), lambda route: route.abort())
    page.goto(f"{client.url}/research/playground/")
    page.locator(".control", has_text="Question").locator("textarea").last.fill(QUESTION)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("184 metres").first).to_be_visible()
    page.close()
