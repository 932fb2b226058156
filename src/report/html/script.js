"use strict";
const table = document.getElementById("results");
const [filter, verdict, shown] = ["filter", "verdict", "shown"].map((id) => document.getElementById(id));
const results = [...table.tBodies];

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const result of results) {
    const text = result.textContent.toLowerCase();
    const wanted = !verdict.value || [result.dataset.verdict, result.dataset.headline].includes(verdict.value);
    result.hidden = !(wanted && words.every((word) => text.includes(word)));
  }
  shown.textContent = `${results.filter((result) => !result.hidden).length} of ${results.length}`;
}

function sortBy(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const key = (result) => {
    const cell = result.rows[0].cells[header.cellIndex];
    return cell.dataset.key ?? cell.textContent;
  };
  const collator = new Intl.Collator("en", { numeric: true });
  table.append(...results.sort((a, b) => sign * collator.compare(key(a), key(b))));
}

table.addEventListener("click", ({ target }) => {
  if (target.matches("th > button")) sortBy(target.parentElement);
  if (target.matches("td > button")) target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
});
filter.addEventListener("input", applyFilter);
verdict.addEventListener("change", applyFilter);
applyFilter();
