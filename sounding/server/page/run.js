// A run that is not finished: what is stored of it, with its news on top.
import { call, deleteRun, runPath } from "./api.js";
import { action, badge, complain, element, find, show } from "./dom.js";
import { requestForm } from "./requests.js";
import { drawRoadmap } from "./roadmap.js";
import { language, say } from "./words.js";

const STAGES = {
  read: ["turn", "router", "clarify", "take_over", "recheck", "revision_planner"],
  explore: [],
  outline: ["spec_writer", "spec_judge", "spec_critic", "spec_reviser", "spec_ready", "review"],
  search: ["rubrics", "rubric_refresh", "planner", "gate", "search"],
  write: ["researcher", "assemble", "writer", "verifier", "section_editor", "answerer"],
  edit: ["global_editor", "local_editor", "revision_check", "finish", "publish"],
};
const POLL_MS = 2000;
const MAX_WARNINGS = 5;

export function showRun(run, reload, signal) {
  show("run-view", run.question);
  const path = runPath(run.run_id);
  const isActive = ["queued", "running"].includes(run.status);
  const post = (verb, body) => call("POST", `${path}/${verb}`, body).then(reload);
  find("#asked").textContent = run.question;
  Object.assign(find("#cancel"), { hidden: !isActive, onclick: action(() => post("cancel")) });
  Object.assign(find("#delete"), { hidden: isActive, onclick: action(() => deleteRun(run.run_id)) });
  find("#resume").hidden = isActive || run.status === "needs_input";
  find("#resume").onclick = action(() => post("resume"));
  Object.assign(find("#error"), { hidden: !run.error, textContent: run.error });
  const live = { tasks: new Map(), units: new Map(), sources: new Set(), warnings: new Set() };
  draw(run, live);
  const answer = (answer) => post("answer", { answer, request_id: run.request_id }).catch(async (error) => {
    if (error.status !== 409) throw error;
    await reload();
    complain(say("moved_on"));
  });
  if (run.status === "needs_input") find("#request").append(requestForm(run, answer));
  (find("#request [tabindex], #request input") ?? find("#asked")).focus();
  if (isActive) follow(run, live, reload, signal);
}

function follow(run, live, reload, signal) {
  const path = runPath(run.run_id);
  const events = new EventSource(`${path}/events`);
  const redraw = soon(() => draw(run, live), 60, signal);
  const refresh = soon(async () => {
    const { tasks, units } = await call("GET", path).catch(() => run);
    Object.assign(run, { tasks, units });
    redraw();
  }, 200, signal);
  signal.addEventListener("abort", () => events.close());
  events.onopen = () => complain("");
  events.onerror = () => events.readyState === EventSource.CLOSED ? reload() : complain(say("offline"));
  events.addEventListener("progress", ({ data }) => {
    const news = JSON.parse(data);
    hear(run, live, news);
    if (news.stage) refresh();
    redraw();
  });
  events.addEventListener("end", ({ data }) => {
    events.close();
    const isElsewhere = JSON.parse(data).status === "running";
    soon(reload, isElsewhere ? POLL_MS : 0, signal)();
  });
}

// Calls `work` after a pause, once however often it was asked for meanwhile.
function soon(work, pause, signal) {
  let timer = 0;
  return () => {
    timer ||= setTimeout(() => {
      timer = 0;
      if (!signal.aborted) work();
    }, pause);
  };
}

function hear(run, live, news) {
  Object.assign(run, { status: "running", stage: news.stage ?? run.stage, tokens: news.tokens ?? run.tokens });
  live.doing = news.loading ? say("loading") : news.files ? say("indexing", `${news.indexed}/${news.files}`) : "";
  for (const uri of news.sources ?? []) live.sources.add(uri);
  if (news.warning) live.warnings.add(news.warning);
  const { task: id, goal, state, after, text = "" } = news;
  if (id && after) live.tasks.set(id, { id, goal, state, after });
  else if (id) live.units.set(id, { id, title: goal, state, text });
}

function draw(run, live) {
  const merged = (stored, heard) => [...new Map([...stored.map((each) => [each.id, each]), ...heard]).values()];
  const [tasks, units] = [merged(run.tasks, live.tasks), merged(run.units, live.units)];
  if (find("#status").textContent !== say(run.status)) find("#status").replaceChildren(badge(run.status));
  find("#figures").textContent = [
    live.sources.size && say("sources", live.sources.size),
    run.tokens && say("tokens", run.tokens.toLocaleString(language)),
    live.doing,
  ].filter(Boolean).join(" · ");
  drawStages(run);
  const warnings = [...live.warnings].slice(-MAX_WARNINGS);
  find("#warnings").replaceChildren(...warnings.map((text) => element("p", { className: "notice" }, text)));
  find("#roadmap-part").hidden = !tasks.length;
  drawRoadmap(find("#roadmap"), tasks);
  find("#units-part").hidden = !units.length || run.status === "needs_input";
  drawUnits(units);
}

function drawStages(run) {
  const node = { question: "clarify", plan: "review" }[run.request.kind] ?? run.stage;
  const names = Object.keys(STAGES);
  let now = names.findIndex((name) => STAGES[name].includes(node));
  if (names[now] === "search" && !run.units.length) now = names.indexOf("explore");
  find("#stages").hidden = now < 0 && !["queued", "running"].includes(run.status);
  find("#stages").replaceChildren(...names.map((name, place) => {
    const state = { className: place < now ? "passed" : "", ariaCurrent: place === now ? "step" : null };
    return element("li", state, say(`stage_${name}`));
  }));
}

// An unchanged unit keeps its element, and with it the reader's selection.
function drawUnits(units) {
  const shelf = find("#units");
  units.forEach((unit, place) => {
    const key = JSON.stringify([unit.title, unit.text || unit.state]);
    const old = shelf.children[place];
    if (old?.key === key) return;
    const paragraphs = unit.text.split("\n\n").filter(Boolean).map((text) => element("p", { dir: "auto" }, text));
    if (unit.state === "running") paragraphs.push(element("p", { className: "meta" }, say("writing")));
    const title = element("h3", { dir: "auto" }, element("span", { className: "number" }, unit.id), unit.title);
    const article = element("article", { key, className: unit.text ? "written" : "" }, title, ...paragraphs);
    if (old) old.replaceWith(article);
    else shelf.append(article);
  });
  while (shelf.children.length > units.length) shelf.lastChild.remove();
}
