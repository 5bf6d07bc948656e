// The question form.
import { call, runLink } from "./api.js";
import { attachments } from "./attachments.js";
import { action, element, find, show } from "./dom.js";
import { showPastRuns } from "./past.js";
import { say } from "./words.js";

export function showHome(server, signal) {
  show("home-view");
  const form = find("#ask");
  const readableFiles = attachments(form, server);
  offer(form, server);
  form.question.focus();
  form.question.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  form.onsubmit = action(async () => {
    const files = await readableFiles();
    if (files.reduce((sum, file) => sum + file.size, 0) > server.max_upload) {
      throw new Error(say("too_large", server.max_upload / 1e6));
    }
    location.hash = runLink((await start(form, files)).run_id);
  });
  showPastRuns(signal);
}

function offer(form, server) {
  find("#digest").hidden = server.profile !== "cautious";
  find("#use-folders").hidden = !server.folders.length;
  find("#use-folders span").textContent = say("folders", server.folders.join(", "));
  find("#use-web").hidden = !server.web;
  form.web.checked = server.web;
  for (const depth of server.depths) {
    const choice = { type: "radio", name: "depth", value: depth, checked: depth === server.depth };
    const input = element("input", { ...choice, className: "unseen" });
    find("#depths").append(element("label", {}, input, say(depth)));
  }
}

function start(form, files) {
  const question = form.question.value;
  const settings = {
    depth: form.depth.value,
    web: form.web.checked,
    interactive: form.interactive.checked,
    docs: form.folders.checked ? null : [],
  };
  if (!files.length) return call("POST", "runs", { question, settings });
  const body = new FormData();
  body.append("question", question);
  body.append("settings", JSON.stringify(settings));
  for (const file of files) body.append("files", file);
  return call("POST", "runs/upload", body);
}
