const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const split = (list) => list?.match(/\S+/g) ?? [];
const panel = byId("panel");
const panelBody = byId("panel-body");
const claims = all(".claim");
const contents = document.querySelector("#contents details");
const LONG_PASSAGE = 320;
const NEAR_CONTEXT = 70;
let current = null;

function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function cites(claim, number) {
  return split(claim.dataset.evidence).some((id) => byId(`evidence-${id}`).dataset.source === number);
}

function listPremises(claim) {
  return split(claim.dataset.premises).map((id) => byId(`claim-${id}`)).filter(Boolean);
}

// A table's cell is read with its row and column.
function describe(claim) {
  const text = claim.querySelector(".text").textContent;
  const cell = claim.closest("td");
  if (!cell?.cellIndex) return text;
  const names = [cell.parentElement.cells[0].textContent, cell.dataset.column];
  return `${names.map((name) => name.replace(/\s*\[\d[^\]]*\]/g, "")).filter(Boolean).join(" · ")}: ${text}`;
}

function linkTo(claim) {
  return create("li", {}, create("a", { href: `#${claim.id}`, className: "to-claim" }, describe(claim)));
}

function segment(text, granularity) {
  return [...new Intl.Segmenter(undefined, { granularity }).segment(text)];
}

function listTerms(text) {
  const words = segment(text.toLowerCase(), "word").filter((each) => each.isWordLike);
  return new Set(words.map((each) => each.segment.replaceAll(",", "").slice(0, 6)));
}

// Greedy set cover: up to three sentences that hold the most of the claim's rarer words.
function findClosest(sentences, claimText) {
  const terms = sentences.map(listTerms);
  const weigh = (term) => term.length / terms.filter((each) => each.has(term)).length;
  const chosen = new Set();
  let wanted = [...listTerms(claimText)];
  let least = 0;
  while (chosen.size < 3) {
    const scores = terms.map((each) => wanted.filter((term) => each.has(term)).reduce((sum, term) => sum + weigh(term), 0));
    const best = scores.indexOf(Math.max(...scores));
    if (scores[best] <= least) break;
    least ||= scores[best] / 2;
    chosen.add(best);
    wanted = wanted.filter((term) => !terms[best].has(term));
  }
  return chosen;
}

function fold(text) {
  if (!text.trim()) return [text];
  return [byId("expand").content.cloneNode(true), create("span", { className: "far" }, text)];
}

// Fold away what would push the supporting words out of sight. An ellipsis unfolds it.
function focusQuote(quote, claim, near) {
  if (quote.matches(".listing") && showResult(quote, `${describe(claim)} ${claim.dataset.arithmetic ?? ""}`)) return;
  const [before, mark, after] = [...quote.children];
  const [head, text, tail] = [before, mark, after].map((each) => each.textContent);
  const isLong = text.length > LONG_PASSAGE && claim.dataset.verdict !== "quoted";
  const sentences = quote.matches(".listing") ? text.split(/(?<=\n)/) : segment(text, "sentence").map((each) => each.segment);
  const closest = isLong ? findClosest(sentences, [claim, ...listPremises(claim)].map(describe).join(" ")) : new Set();
  if (!closest.size) {
    const from = segment(head, "word").find((each) => each.index >= head.length - near)?.index ?? head.length;
    const to = segment(tail, "word").find((each) => each.index >= near)?.index ?? tail.length;
    quote.replaceChildren(...fold(head.slice(0, from)), head.slice(from), mark, tail.slice(0, to), ...fold(tail.slice(to)));
    return;
  }
  let skipped = head;
  quote.replaceChildren();
  for (const [at, sentence] of sentences.entries()) {
    if (closest.has(at)) quote.append(...fold(skipped), create("mark", {}, sentence));
    skipped = closest.has(at) ? "" : skipped + sentence;
  }
  quote.append(...fold(skipped + tail));
}

// One section for each source. The one asked for comes first, and a calculation's inputs last.
function showPassages(claim, first) {
  const cited = split(claim.dataset.evidence).map((id) => byId(`evidence-${id}`));
  const templates = new Set([...cited.filter((each) => each.dataset.source === first), ...cited]);
  const sections = new Map();
  for (const template of templates) {
    for (const id of split(template.dataset.inputs)) templates.add(byId(`evidence-${id}`));
    const section = template.content.firstElementChild.cloneNode(true);
    const quote = section.querySelector("blockquote");
    if (quote) focusQuote(quote, claim, cited.length > 1 ? 0 : NEAR_CONTEXT);
    const known = sections.get(template.dataset.source);
    if (known) known.append(section.querySelector(".passage"));
    else sections.set(template.dataset.source, section);
  }
  byId("passages").replaceChildren(...sections.values());
  byId("count").hidden = sections.size < 2;
  byId("count").lastElementChild.textContent = sections.size;
}

function showReasoning(claim, first) {
  const premises = listPremises(claim);
  byId("premises").hidden = !premises.length;
  byId("premises").lastElementChild.replaceChildren(...premises.map(linkTo));
  // Several premises bring more passages than fit, and say the same in fewer words.
  const comeFirst = !first && (claim.dataset.verdict === "analysis" || premises.length > 1);
  byId("passages")[comeFirst ? "before" : "after"](byId("premises"));
  byId("arithmetic").hidden = !claim.dataset.arithmetic;
  byId("arithmetic").lastElementChild.textContent = claim.dataset.arithmetic ?? "";
}

function show(claim, first) {
  const at = claims.indexOf(claim);
  const verdict = claim.dataset.verdict;
  current?.classList.remove("current");
  current = claim;
  claim.classList.add("current");
  claim.closest("details")?.setAttribute("open", "");
  for (const badge of all(".badge", panel)) badge.hidden = badge.dataset.verdict !== verdict;
  byId("claim").textContent = describe(claim);
  byId("position").textContent = `${at + 1} / ${claims.length}`;
  byId("permalink").href = `#${claim.id}`;
  byId("permalink").classList.remove("copied");
  byId("previous").disabled = at === 0;
  byId("next").disabled = at === claims.length - 1;
  byId("judge")?.toggleAttribute("hidden", verdict === "quoted");
  panel.dataset.verdict = verdict;
  panel.hidden = false;
  showPassages(claim, first);
  showReasoning(claim, first);
  panelBody.scrollTop = 0;
  claim.scrollIntoView({ block: "nearest" });
  if (!document.activeElement.matches(".toolbar :enabled")) panelBody.focus({ preventScroll: true });
}

// An open panel is one history entry, so Back closes it and leaves the text where it is.
function open(claim, first) {
  if (current) history.replaceState(history.state, "", `#${claim.id}`);
  else {
    history.scrollRestoration = "manual";
    history.pushState("panel", "", `#${claim.id}`);
  }
  show(claim, first);
}

function step(by) {
  const claim = claims[claims.indexOf(current) + by];
  if (claim) open(claim);
}

function hide() {
  panel.hidden = true;
  current?.classList.remove("current");
  (current?.querySelector(".cite") ?? current)?.focus({ preventScroll: true });
  current = null;
}

function close() {
  hide();
  if (history.state === "panel") history.back();
  else history.replaceState(null, "", location.href.split("#")[0]);
}

function followAddress() {
  const claim = claims.find((each) => `#${encodeURI(each.id)}` === location.hash);
  if (claim) show(claim);
  else if (current) hide();
  setTimeout(() => (history.scrollRestoration = current ? "manual" : "auto"));
}

function markPlace() {
  const links = all("a", contents);
  const passed = (link) => byId(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3;
  const here = links.findLast(passed);
  for (const link of links) link.ariaCurrent = link === here ? "location" : null;
}

// The offsets count code points.
function openExcerpt(link) {
  const text = [...JSON.parse(byId(link.hash.slice(1)).textContent)];
  const cut = (start, end) => text.slice(start, end).join("");
  const { start, end } = link.dataset;
  const mark = create("mark", {}, cut(start, end));
  const reader = byId("reader");
  reader.querySelector("b").textContent = link.closest(".source").querySelector("bdi").textContent;
  reader.querySelector(".document").replaceChildren(cut(0, start), mark, cut(end));
  reader.showModal();
  reader.querySelector(".document").focus();
  mark.scrollIntoView({ block: "center" });
}

// The Clipboard API is closed to a sandboxed frame, and the copy command is not.
function copyAddress(link) {
  const write = (event) => {
    event.clipboardData.setData("text/plain", link.href);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("copy", write, true);
  link.classList.toggle("copied", document.execCommand("copy"));
  removeEventListener("copy", write, true);
}

// A copy carries structure alone: no colours, and no links into this file.
function copySelection(event) {
  const selection = getSelection();
  if (selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  let copy = range.cloneContents();
  for (let at = range.commonAncestorContainer; at && at !== document.body; at = at.parentElement) {
    if (at.matches?.("table, tbody, tr, ul, ol, pre, code")) copy = create(at.localName, {}, copy);
  }
  const holder = create("div", {}, copy);
  for (const each of all("nav, script, template, dialog, button, source, [hidden], .download, .uses, .far", holder)) each.remove();
  if (holder.querySelector("#report")) holder.querySelector("#research")?.remove();
  for (const link of all("a:not([href^=http])", holder)) link.replaceWith(link.textContent);
  for (const each of all("*", holder)) {
    for (const name of each.getAttributeNames()) if (!["href", "src", "alt", "start"].includes(name)) each.removeAttribute(name);
  }
  event.clipboardData.setData("text/html", holder.innerHTML);
  event.clipboardData.setData("text/plain", selection.toString());
  event.preventDefault();
}

// A marker on a row, a column or a caption opens the first claim there that cites its source.
function findClaim(target) {
  const cite = target.closest(".cite");
  const link = target.closest(".to-claim");
  if (link) return byId(link.getAttribute("href").slice(1));
  if (target.closest(".claim") || !cite?.closest("figure")) return target.closest(".claim");
  const column = cite.closest("th")?.cellIndex;
  const scope = cite.closest("tbody tr") ?? cite.closest("figure");
  const candidates = all(column === undefined ? ".claim" : `td:nth-child(${column + 1}) .claim`, scope);
  return candidates.find((claim) => cites(claim, cite.dataset.source));
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const claim = findClaim(target);
  if (event.ctrlKey || event.metaKey) return;
  if (claim && (target.closest("a") || getSelection().isCollapsed)) open(claim, target.closest(".cite")?.dataset.source);
  else if (target.closest("#permalink")) copyAddress(byId("permalink"));
  else if (target.matches(".open[data-start]")) openExcerpt(target);
  else if (target.matches("#reader button")) byId("reader").close();
  else if (target.matches(".expand")) {
    target.closest("blockquote").classList.add("expanded");
    panelBody.focus({ preventScroll: true });
  } else return;
  event.preventDefault();
});
document.addEventListener("keydown", (event) => {
  if (byId("reader")?.open || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const forward = document.dir === "rtl" ? -1 : 1;
  if (event.key === "Enter" && event.target.matches(".claim")) open(event.target);
  else if (panel.hidden) return;
  else if (event.key === "Escape") close();
  else if (event.key === "ArrowRight") step(forward);
  else if (event.key === "ArrowLeft") step(-forward);
  else if (event.key === "ArrowDown") panelBody.scrollBy(0, 60);
  else if (event.key === "ArrowUp") panelBody.scrollBy(0, -60);
  else return;
  event.preventDefault();
});
document.addEventListener("copy", copySelection);
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
byId("close").addEventListener("click", close);
addEventListener("hashchange", followAddress);
addEventListener("load", followAddress);
for (const uses of all(".uses")) {
  uses.hidden = false;
  uses.addEventListener("toggle", () => {
    uses.lastElementChild.replaceChildren(...claims.filter((claim) => cites(claim, uses.dataset.source)).map(linkTo));
  });
}
if (contents) {
  contents.open = matchMedia("(min-width: 1100px)").matches;
  addEventListener("scroll", markPlace, { passive: true });
}
byId("hint")?.removeAttribute("hidden");
