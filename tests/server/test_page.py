"""The web page in headless Chromium."""

import shutil

import pytest

from tests.corpus import QUESTION
from tests.graph.revising import LOAN, REWORDED, rewording
from tests.scripted import Response, outline
from tests.server.conftest import UNCLEAR
from tests.server.processes import until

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
    return said.type == "error" and not any(
        each in said.text for each in ("status of 4", "REFUSED")
    )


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
    expect(report.locator("#panel h2").locator("visible=true").first).to_contain_text(MARKUP)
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
    assert download.value.suggested_filename == "A-scripted-report.md"
    page.get_by_label("Ask a follow-up").fill("What about lorries?")
    press(page, "Ask")
    expect(page).to_have_title("What about lorries? · Sounding")
    expect(page.frame_locator("iframe").locator("h1").first).to_be_visible()


def test_a_report_is_revised_and_links_to_the_earlier_one(visit, client, model):
    model.script |= rewording()
    client.ended(first := client.start())
    page = visit(client, **PHONE)
    page.goto(f"{client.url}/#/runs/{first}")
    page.get_by_label("say what to change").fill("Reword the loan.")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(page, "Revise")
    expect(page).to_have_title("Reword the loan. · Sounding")
    changes = page.frame_locator("iframe").locator("#changes")
    expect(changes.locator("del")).to_have_text(LOAN)
    expect(changes.locator("ins")).to_have_text(REWORDED)
    with page.context.expect_page() as opened:
        changes.get_by_role("link", name="Earlier report").click()
    expect(opened.value.frame_locator("iframe").locator("body")).to_contain_text(LOAN)
    assert opened.value.url.endswith(first)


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


def text_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def test_an_unreadable_file_is_named_at_once_and_replaced(visit, client, model):
    page = visit(client)
    page.get_by_label("Add documents").set_input_files(text_file("scan.pdf", "not a PDF"))
    expect(page.locator("#files")).to_contain_text("Cannot be read: it is corrupt")
    expect(page.get_by_label("Read docs")).not_to_be_checked()
    page.locator("#question").fill("How often does the ferry cross?")
    page.get_by_label("Let me review the plan").uncheck()
    press(page, "Research")
    expect(page.get_by_role("alert")).to_have_text("Replace or remove scan.pdf first.")
    assert client.get("/runs").json() == []
    ferry = text_file("ferry.md", "The ferry crosses the strait every hour.")
    page.get_by_label("Replace scan.pdf").set_input_files(ferry)
    press(page, "Research")
    expect(page.frame_locator("iframe").locator("#report")).to_contain_text("every hour")
    assert not any("Halvik" in call.prompt for call in model.calls)


def review(visit, client, **options):
    """A run that waits for its plan's review, and a page on it."""
    client.ended(run_id := client.start(interactive=True))
    page = visit(client, **options)
    page.goto(f"{client.url}/#/runs/{run_id}")
    return run_id, page, page.get_by_label("Section title").first


def test_plan_edits_outlast_a_reload_a_rejection_and_feedback(visit, client, model):
    _, page, title = review(visit, client)
    title.fill("My own title")
    page.reload()
    expect(title).to_have_value("My own title")
    page.get_by_label("Questions to answer").first.fill(" ")
    press(page, "Approve the plan")
    expect(page.locator("#request .notice")).to_contain_text("The edited plan is invalid")
    expect(title).to_have_value("My own title")
    page.get_by_label("Questions to answer").first.fill("When was it built?")
    page.get_by_label("Or say in words").fill("Add the tolls")
    press(page, "Revise")
    until(lambda: any("Add the tolls" in call.user for call in model.of("spec_reviser")))
    assert "My own title" in model.of("spec_reviser")[-1].user and not model.of("researcher")


def test_plan_edits_outlast_a_cancel_in_the_queue(visit, serve, docs, hold):
    client = serve(docs=[docs], running=1)
    run_id, page, title = review(visit, client)
    hold("router")
    client.start()
    title.fill("My own title")
    press(page, "Approve the plan")
    press(page, "Cancel")
    expect(title).to_have_value("My own title")
    edited = client.get(f"/runs/{run_id}").json()["request"]["edited"]
    assert edited["sections"][0]["title"] == "My own title"


def test_a_stale_tab_approves_nothing(visit, client, model):
    model.script["router"] = lambda call: {**call.default(), **UNCLEAR}
    run_id, page, title = review(visit, client)
    expect(page.get_by_label("Which bridge?")).to_be_visible()
    client.ended(client.accepted(f"/runs/{run_id}/answer", json={"answer": "Halvik"}))
    press(page, "Continue")
    expect(page.locator("#problem")).to_contain_text("your answer was not sent")
    expect(title).to_be_visible()
    assert client.get(f"/runs/{run_id}").json()["request"]["kind"] == "plan"


def test_a_long_plan_title_shows_whole_on_a_phone(visit, client, model):
    long = "How the bridge over the strait was planned, paid for and finally built"
    model.script["spec_writer"] = lambda call: outline(long)
    _, _, title = review(visit, client, **PHONE)
    expect(title).to_have_value(long)
    assert title.evaluate("t => t.scrollWidth <= t.clientWidth && t.scrollHeight <= t.offsetHeight")


def test_the_page_comes_back_with_the_server(visit, client):
    client.ended(run_id := client.start())
    page = visit(client)
    expect(page.locator("#runs li")).to_have_count(1)
    page.route("**/server", lambda route: route.abort("connectionrefused"))
    page.goto(f"{client.url}/#/runs/{run_id}")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/server")
    expect(page.frame_locator("iframe").locator("h1").first).to_have_text("A scripted report")
    expect(page.locator("#problem")).to_be_hidden()


def test_past_runs_are_paged_and_searched(visit, serve, docs, hold):
    client = serve(docs=[docs], running=1)
    hold("router")
    for number in range(23):
        client.start(f"Bridge {'tolls' if number == 0 else 'cost'} {number}?")
    page = visit(client)
    expect(page.locator("#runs li")).to_have_count(20)
    press(page, "Older →")
    expect(page.locator("#runs .asked")).to_contain_text(["cost 2?", "cost 1?", "tolls 0?"])
    page.get_by_label("Search past questions").fill("TOLLS bridge")
    expect(page.locator("#runs .asked")).to_have_text(["Bridge tolls 0?"])
    page.get_by_label("Search past questions").fill("ferry")
    expect(page.get_by_text("No question holds these words.")).to_be_visible()
