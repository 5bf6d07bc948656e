// A finished run: report.html itself, with what can be done next.
import { call, deleteRun, runLink, runPath } from "./api.js";
import { action, element, find, show } from "./dom.js";

const FORMATS = { html: "HTML", pdf: "PDF", docx: "Word", md: "Markdown", json: "JSON", bib: "BibTeX", csl: "CSL-JSON" };

export function showReport(server, run, reload) {
  show("report-view", run.question);
  const path = runPath(run.run_id);
  const [frame, form] = [find("iframe"), find("#follow-up")];
  frame.src = `${path}/report.html?context=true`;
  frame.focus();
  form.hidden = run.status === "no_evidence";
  form.onsubmit = action(async ({ submitter }) => {
    const words = form.question.value;
    const next = await (submitter === form.revise
      ? call("POST", `${path}/revise`, { instruction: words })
      : call("POST", `${path}/follow-up`, { question: words }));
    location.hash = runLink(next.run_id);
  });
  find("#resume").hidden = run.status !== "partial";
  find("#resume").onclick = action(() => call("POST", `${path}/resume`).then(reload));
  find("#delete").onclick = action(() => deleteRun(run.run_id));
  for (const [format, name] of Object.entries(FORMATS)) {
    const file = server.files[format];
    if (!file) continue;
    const link = element("a", { href: `${path}/${file}`, download: "" }, name);
    link.onclick = action(() => save(link));
    find("#downloads").append(link);
  }
}

// An export can be refused, for a missing font for instance. A plain link would not say why.
async function save(link) {
  const response = await fetch(link.href);
  if (!response.ok) throw new Error((await response.json()).detail);
  const href = URL.createObjectURL(await response.blob());
  const name = response.headers.get("Content-Disposition").split("''")[1];
  element("a", { href, download: decodeURIComponent(name) }).click();
  URL.revokeObjectURL(href);
  find("#downloads").hidePopover();
}
