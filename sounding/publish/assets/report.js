"use strict";
const byId = (id) => document.getElementById(id);
const panel = byId("panel");
const claims = [...document.querySelectorAll(".claim")];
const contents = document.querySelector("#contents details");
let current = null;

function evidenceOf(element) {
  return element.closest(".claim").dataset.evidence.split(" ");
}

// The passage that was asked for comes first; a calculation's inputs come last.
function showPassages(first, claim) {
  const ids = new Set([...first, ...evidenceOf(claim)]);
  byId("passages").replaceChildren();
  for (const id of ids) {
    const passage = byId(`evidence-${id}`).content.cloneNode(true);
    for (const input of passage.querySelector(".inputs").value.match(/\S+/g) ?? []) ids.add(input);
    byId("passages").append(passage);
  }
  byId("panel-body").scrollTop = 0;
  for (const mark of panel.querySelectorAll("mark")) {
    mark.parentElement.scrollTop = mark.offsetTop - mark.parentElement.clientHeight / 5;
  }
}

function show(claim, first = []) {
  const at = claims.indexOf(claim);
  const verdict = claim.dataset.verdict;
  current?.classList.remove("current");
  current = claim;
  claim.classList.add("current");
  for (const badge of panel.querySelectorAll(".badge")) {
    badge.hidden = badge.dataset.verdict !== verdict;
  }
  byId("claim").textContent = claim.querySelector(".text").textContent;
  byId("position").textContent = `${at + 1} / ${claims.length}`;
  byId("previous").disabled = at === 0;
  byId("next").disabled = at === claims.length - 1;
  byId("judge")?.toggleAttribute("hidden", verdict === "quoted");
  panel.dataset.verdict = verdict;
  panel.hidden = false;
  showPassages(first, claim);
  claim.scrollIntoView({ block: "nearest" });
  if (!panel.contains(document.activeElement) || document.activeElement.disabled) {
    panel.focus({ preventScroll: true });
  }
}

function step(by) {
  const claim = claims[claims.indexOf(current) + by];
  if (claim) show(claim);
}

function close() {
  panel.hidden = true;
  current?.classList.remove("current");
  current?.querySelector(".cite")?.focus({ preventScroll: true });
  current = null;
}

function follow() {
  const target = document.querySelector(":target");
  if (target?.matches(".claim")) show(target);
  else if (target?.closest("#research")) close();
}

function markPlace() {
  const links = [...contents.querySelectorAll("a")];
  const passed = (link) => byId(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3;
  const here = links.findLast(passed);
  for (const link of links) link.ariaCurrent = link === here ? "location" : null;
}

byId("report").addEventListener("click", (event) => {
  const claim = event.target.closest(".claim");
  const cite = event.target.closest(".cite");
  if (!claim || event.ctrlKey || event.metaKey) return;
  if (!cite && !getSelection().isCollapsed) return;
  event.preventDefault();
  show(claim, cite ? evidenceOf(cite) : []);
});
document.addEventListener("keydown", (event) => {
  if (panel.hidden || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const forward = document.dir === "rtl" ? -1 : 1;
  if (event.key === "Escape") close();
  else if (event.key === "ArrowRight") step(forward);
  else if (event.key === "ArrowLeft") step(-forward);
  else return;
  event.preventDefault();
});
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
byId("close").addEventListener("click", close);
addEventListener("hashchange", follow);
addEventListener("load", follow);
if (contents) {
  contents.open = matchMedia("(min-width: 1100px)").matches;
  addEventListener("scroll", markPlace, { passive: true });
}
byId("hint")?.removeAttribute("hidden");
