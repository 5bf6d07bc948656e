// The list of past runs: a page at a time, searchable, and refreshed while one is at work.
import { call, isPassing, runLink } from "./api.js";
import { badge, complain, element, find } from "./dom.js";
import { language } from "./words.js";

const PAGE = 20;
const REFRESH_MS = 4000;
const TYPING_MS = 200;

export function showPastRuns(signal) {
  const [past, search, newer, older] = ["#past", "#search", "#newer", "#older"].map((each) => find(each));
  let [offset, turn, drawn] = [0, 0, ""];

  // Each load supersedes those before it, so that a slow reply cannot overwrite a later one.
  async function load(pause = 0) {
    const mine = ++turn;
    const isStale = () => signal.aborted || mine !== turn;
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (isStale()) return;
    try {
      const runs = await call("GET", `runs?${new URLSearchParams({ q: search.value, offset, limit: PAGE + 1 })}`);
      if (isStale()) return;
      draw(runs);
      if (runs.some((run) => ["queued", "running"].includes(run.status))) load(REFRESH_MS);
    } catch (error) {
      if (isStale()) return;
      if (isPassing(error)) load(REFRESH_MS);
      else complain(error.message);
    }
  }

  function draw(runs) {
    past.hidden &&= !runs.length;
    find("#no-runs", past).hidden = runs.length > 0;
    [newer.hidden, older.hidden] = [!offset, runs.length <= PAGE];
    if (drawn !== (drawn = JSON.stringify(runs))) find("#runs", past).replaceChildren(...runs.slice(0, PAGE).map(row));
  }

  const turnTo = (first) => {
    offset = Math.max(first, 0);
    past.scrollIntoView();
    load();
  };
  newer.onclick = () => turnTo(offset - PAGE);
  older.onclick = () => turnTo(offset + PAGE);
  search.oninput = () => {
    offset = 0;
    load(TYPING_MS);
  };
  load();
}

function row(run) {
  const when = new Date(run.started).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
  const link = element(
    "a",
    { href: runLink(run.run_id) },
    element("span", { className: "asked", dir: "auto" }, `${run.parent ? "↳ " : ""}${run.question}`),
    element("time", { className: "meta", dateTime: run.started }, when),
    badge(run.status),
  );
  return element("li", {}, link);
}
