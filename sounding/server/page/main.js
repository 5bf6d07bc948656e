// Chooses the view from the address: #/ or #/runs/ID.
import { call, isPassing, runPath } from "./api.js";
import { action, complain, find, show, worded } from "./dom.js";
import { showHome } from "./home.js";
import { showReport } from "./report.js";
import { showRun } from "./run.js";
import { language, say } from "./words.js";

const FINISHED = ["complete", "partial", "no_evidence"];
const RETRY_MS = 1500;
let visit = new AbortController();

async function route() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  try {
    const id = location.hash.match(/^#\/runs\/(.+)/)?.[1];
    const [server, found] = await Promise.all([
      call("GET", "server"),
      id && call("GET", runPath(decodeURIComponent(id))),
    ]);
    if (signal.aborted) return;
    complain("");
    find("#model").textContent = server.model;
    if (!id) showHome(server, signal);
    else if (FINISHED.includes(found.status)) showReport(server, found, route);
    else showRun(found, route, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) return showLogin();
    complain(error.message);
    if (isPassing(error)) return void setTimeout(() => signal.aborted || route(), RETRY_MS);
    find("main").replaceChildren();
    delete document.body.dataset.view;
  }
}

function showLogin() {
  complain("");
  const form = find("form", show("login-view"));
  form.token.focus();
  form.onsubmit = action(async () => {
    const headers = { Authorization: `Bearer ${form.token.value.trim()}` };
    await call("POST", "login", null, headers).catch((error) => {
      throw error.status === 401 ? new Error(say("wrong_token")) : error;
    });
    await route();
  });
}

document.documentElement.lang = language;
worded(document);
addEventListener("hashchange", route);
route();
