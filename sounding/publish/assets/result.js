"use strict"; // for report.js too, which follows in the same script
// A calculation in the panel: the cells of its result that a claim uses, then the table and query.
const SCALES = [1, 1e3, 1e6, 1e9, 1e4, 1e8, 100].flatMap((scale) => [scale, 1 / scale]);

// Each way to read each number in a text, since a comma may group digits or mark decimals.
function listNumbers(text) {
  return (text.match(/(?<![A-Za-z\d.,])\d+(?:[.,\u00a0\u202f]\d+)*/g) ?? []).map((written) => {
    const digits = written.replace(/\s/g, "");
    const readings = [digits.replaceAll(",", ""), digits.replaceAll(".", "").replace(",", ".")];
    return readings.filter((each) => !Number.isNaN(Number(each)));
  });
}

// 0 unless the cell rounds to the number. One digit would fit too many cells, so it must be exact.
function rateFit(cell, number) {
  const [value, stated] = [Math.abs(Number(cell)), Number(number)];
  if (!cell || Number.isNaN(value)) return 0;
  if (value === stated) return 3;
  const [whole, decimals = ""] = number.split(".");
  const digits = decimals ? whole + decimals : whole.replace(/0+$/, "");
  if (Math.max(digits.replace(/^0+/, "").length, whole.length - 1) < 2) return 0;
  const half = 0.5000001 * 10 ** (decimals ? -decimals.length : whole.length - digits.length);
  const fits = (scale) => Math.abs(value * scale - stated) <= Math.min(half, stated * 0.05);
  return fits(1) ? 2 : Number(SCALES.some(fits));
}

// For each number of the claim, the fitting cell whose row and column share most words with it.
function findCells(header, rows, claimText) {
  const wanted = listTerms(claimText);
  const countShared = (text) => [...listTerms(text)].filter((term) => wanted.has(term)).length;
  const firstValue = Number(header.length > 1 && (rows.length > 1 || Number.isNaN(Number(rows[0]?.[0]))));
  const cells = rows.flatMap((row, y) => {
    const labels = row.filter((cell, x) => cell && (x < firstValue || Number.isNaN(Number(cell))));
    return row.map((value, x) => ({ x, y, value, name: [...labels, header[x]].join(" · ") })).slice(firstValue);
  });
  const found = listNumbers(claimText).map((readings) => {
    const rated = cells.map((cell) => ({ cell, fit: Math.max(0, ...readings.map((each) => rateFit(cell.value, each))) }));
    const score = ({ cell, fit }) => fit + 2 * countShared(cell.name);
    return rated.filter((each) => each.fit).sort((one, other) => score(other) - score(one))[0]?.cell;
  });
  return [...new Set(found.filter(Boolean))];
}

// False for a calculation of format 1, whose text is a program and its output.
function showResult(quote, claimText) {
  const [result, notes, ...query] = quote.textContent.split("\n\n");
  const [header, rule, ...rows] = result.split("\n").map((line) => line.slice(2, -2).split(" | "));
  if (rule?.[0] !== "---") return false;
  const cells = findCells(header, rows, claimText);
  const isUsed = (x, y) => cells.some((cell) => cell.x === x && cell.y === y);
  const drawRow = (row, y) => create("tr", {}, ...row.map((value, x) => create("td", { className: isUsed(x, y) ? "used" : "" }, value)));
  const table = create("table", {}, create("tr", {}, ...header.map((name) => create("th", {}, name))), ...rows.map(drawRow));
  quote.className = "result";
  quote.replaceChildren(
    ...cells.map((cell) => create("div", {}, create("bdi", {}, cell.name), ": ", create("mark", {}, cell.value))),
    create("div", { className: cells.length ? "grid far" : "grid", tabIndex: 0 }, table),
    create("span", { className: "read" }, notes),
    byId("expand").content.cloneNode(true),
    create("pre", { className: "far" }, query.join("\n\n")),
  );
  return true;
}
