// What a run asks of the user: the Router's question, and the review of the plan.
import { action, copy, find } from "./dom.js";
import { language, say } from "./words.js";

const LISTS = ["questions", "entities", "leads"];
const field = (name, root) => find(`[name=${name}]`, root);

export const requestForm = (run, answer) => (run.request.kind === "plan" ? plan : question)(run, answer);

function question({ request }, answer) {
  const form = copy("question-request");
  find(".asking", form).textContent = request.question;
  find(".assumption", form).textContent = request.default;
  find(".meta", form).hidden = !request.default;
  form.onsubmit = action(() => answer(form.answer.value));
  return form;
}

function plan({ run_id, request, request_id }, answer) {
  const card = copy("plan-request");
  const [form, feedback, sections] = ["#plan", "#feedback", ".sections"].map((each) => find(each, card));
  const { tokens, cost } = request.estimate;
  const amount = say("tokens", tokens.toLocaleString(language)) + (cost ? ` ($${cost.toFixed(2)})` : "");
  find(".estimate", card).textContent = say("estimate", amount);
  const held = (request.held ?? []).join(", ");
  Object.assign(find(".held", card), { hidden: !held, textContent: say("held", held) });
  Object.assign(find(".notice", card), { hidden: !request.problem, textContent: request.problem });
  const unchanged = JSON.stringify(fill(sections, request.spec));
  // Edits are kept for the life of the tab, and shown again while the plan is the one they began from.
  const key = `plan ${run_id}`;
  const draft = JSON.parse(sessionStorage.getItem(key)) ?? {};
  try {
    fill(sections, (draft.of === unchanged && draft.spec) || request.edited || request.spec);
  } catch {
    fill(sections, request.spec); // another client's edit can be any JSON
  }
  if (draft.request_id === request_id) feedback.feedback.value = draft.feedback;
  card.oninput = () => {
    const now = { of: unchanged, spec: read(sections), request_id, feedback: feedback.feedback.value };
    sessionStorage.setItem(key, JSON.stringify(now));
  };
  const edits = () => (JSON.stringify(read(sections)) === unchanged ? null : { spec: read(sections) });
  form.onclick = ({ target }) => {
    if (!target.dataset.do) return;
    const focus = edit(target, sections);
    renumber(sections);
    card.oninput();
    focus.focus();
  };
  // A title wraps, and is one line all the same.
  form.onkeydown = (event) => {
    if (event.key === "Enter" && event.target.matches(".row textarea")) event.preventDefault();
  };
  form.onsubmit = action(() => answer(edits() ?? "approve"));
  feedback.onsubmit = action(() => answer({ ...edits(), feedback: feedback.feedback.value }));
  feedback.feedback.pattern = ".*\\S.*";
  return card;
}

function fill(sections, spec) {
  sections.replaceChildren(...spec.sections.map((section) => sectionItem(section)));
  renumber(sections);
  return read(sections);
}

function sectionItem(section = { title: "", units: [undefined] }) {
  const item = Object.assign(copy("plan-section"), { given: section });
  field("section", item).value = section.title;
  find(".units", item).append(...section.units.map((unit) => unitItem(unit)));
  return item;
}

function unitItem(unit = {}) {
  const item = Object.assign(copy("plan-unit"), { given: unit });
  for (const name of ["title", "scope"]) field(name, item).value = unit[name] ?? "";
  for (const name of LISTS) field(name, item).value = (unit[name] ?? []).join("\n");
  return item;
}

// Carries out a button's edit, and returns what should have the focus.
function edit(button, sections) {
  const item = button.closest("li");
  const added = (list, made) => find("textarea", list.appendChild(made));
  switch (button.dataset.do) {
    case "add-section":
      return added(sections, sectionItem());
    case "add-unit":
      return added(find(".units", item), unitItem());
    case "up":
      item.previousElementSibling?.before(item);
      return button;
    case "down":
      item.nextElementSibling?.after(item);
      return button;
    default: {
      const neighbour = item.nextElementSibling ?? item.previousElementSibling;
      item.remove();
      return find("textarea", neighbour);
    }
  }
}

function renumber(list, prefix = "S") {
  [...list.children].forEach((item, place) => {
    const id = `${prefix}${place + 1}`;
    find(".number", item).textContent = id;
    find("[data-do=remove]", item).disabled = list.children.length === 1;
    if (item.matches(".section")) renumber(find(".units", item), `${id}.`);
  });
}

// Fields that the form does not show, such as a unit's length, stay as they were given.
function read(sections) {
  const text = (name, item) => field(name, item).value.trim();
  const lines = (name, item) => text(name, item).split("\n").map((line) => line.trim()).filter(Boolean);
  const idOf = (item) => find(".number", item).textContent;
  const unit = (item) => ({
    ...item.given,
    id: idOf(item),
    title: lines("title", item).join(" "),
    scope: text("scope", item) || text("title", item),
    ...Object.fromEntries(LISTS.map((name) => [name, lines(name, item)])),
  });
  const section = (item) => ({
    ...item.given,
    id: idOf(item),
    title: lines("section", item).join(" "),
    units: [...find(".units", item).children].map(unit),
  });
  return { sections: [...sections.children].map(section) };
}
