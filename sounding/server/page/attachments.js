// The documents added to a question. The server reads each at once, and says if it cannot.
import { call } from "./api.js";
import { element, find } from "./dom.js";
import { say } from "./words.js";

// Returns a function that waits for the checks and gives the files, or throws if one is unreadable.
export function attachments(form, server) {
  const entries = [];
  let checks = Promise.resolve();
  const draw = () => find("#files", form).replaceChildren(...entries.map(chip));

  function enter(file) {
    const entry = { file, is_readable: true, cause: "" };
    checks = checks.then(async () => {
      Object.assign(entry, await check(file, server));
      if (entry.cause) draw();
    });
    return entry;
  }

  function chip(entry, place) {
    const { file, is_readable, cause } = entry;
    const swap = (...files) => {
      entries.splice(place, 1, ...files.map(enter));
      draw();
      form.files.focus();
    };
    const name = element("span", {}, file.name);
    const item = element("li", { className: is_readable ? "" : "unreadable" }, name);
    if (cause) {
      name.append(element("span", { className: "cause" }, is_readable ? cause : say("unreadable", cause)));
      const chooser = element("input", { type: "file", className: "unseen", ariaLabel: say("replace_file", file.name) });
      chooser.onchange = () => chooser.files.length && swap(...chooser.files);
      item.append(element("label", { className: "button" }, chooser, say("replace")));
    }
    const remove = { type: "button", className: "icon", ariaLabel: say("detach", file.name), onclick: () => swap() };
    item.append(element("button", remove, "×"));
    return item;
  }

  function add(chosen) {
    // A question about one's own files reads nothing else, unless that is asked for again.
    if (chosen.length && !entries.length) form.web.checked = form.folders.checked = false;
    entries.push(...[...chosen].map(enter));
    draw();
  }

  const chooser = form.files;
  chooser.onchange = () => {
    add(chooser.files);
    chooser.value = "";
  };
  form.ondragover = (event) => event.preventDefault();
  form.ondrop = (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    add(event.dataTransfer.files);
  };
  return async () => {
    await checks;
    const unreadable = entries.find((entry) => !entry.is_readable);
    if (unreadable) throw new Error(say("mend_files", unreadable.file.name));
    return entries.map((entry) => entry.file);
  };
}

// A check that cannot be made holds nothing up: the run names what it cannot read.
async function check(file, server) {
  if (file.size > server.max_upload) return { is_readable: false, cause: say("too_large", server.max_upload / 1e6) };
  const body = new FormData();
  body.append("file", file);
  return call("POST", "runs/upload/check", body).catch(() => ({}));
}
