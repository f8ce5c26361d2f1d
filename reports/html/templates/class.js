// Sorts and filters the table of scores. Without this script, the page shows every row.
"use strict";
// Set before the rows are parsed, so that the browser never lays out thousands of them.
document.documentElement.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  const PAGE = 100; // class.css hides the rows after these.
  const section = document.getElementById("scores");
  const [search, menu, status, body, rest] = ["input", "select", "[role=status]", "tbody", ".rest"].map(
    (selector) => section.querySelector(selector),
  );
  const headings = [...section.querySelectorAll("thead th")];
  const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const everyone = [...body.rows].map((row) => ({
    row,
    tags: row.dataset.tags.split(" "),
    words: folded(`${row.cells[0].textContent} ${row.dataset.find}`),
  }));
  let ordered = everyone;

  function count() {
    const shown = body.rows.length;
    const choice = [menu.value && menu.selectedOptions[0].text, search.value].filter(Boolean);
    status.textContent = choice.length ? `${shown} of ${everyone.length} · ${choice.join(" · ")}` : "";
    rest.hidden = shown <= PAGE || body.classList.contains("whole");
    rest.textContent = `Show the other ${shown - PAGE}`;
  }

  function update() {
    const words = folded(search.value).split(/[\s,]+/);
    const wanted = (each) =>
      (!menu.value || each.tags.includes(menu.value)) && words.every((w) => each.words.includes(w));
    body.classList.remove("whole");
    body.replaceChildren(...ordered.filter(wanted).map((each) => each.row));
    count();
  }

  function sort(heading) {
    const column = heading.cellIndex;
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    // What has no score comes before a zero.
    const key = (text) => (column ? Number(text.match(/\d[\d.]*/) ?? -1) : text);
    const compare = column ? (a, b) => a - b : new Intl.Collator([], { numeric: true }).compare;
    ordered = everyone
      .map((each) => [key(each.row.cells[column].textContent), each])
      .sort(([a], [b]) => sign * compare(a, b))
      .map(([, each]) => each);
    update();
  }

  // Tab stops once in a row, and the arrow keys reach its cells.
  function step(event) {
    const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    const cell = event.target.closest("td, th");
    const links = [...cell.parentElement.querySelectorAll("a")];
    const row = body.rows[cell.parentElement.sectionRowIndex + move[0]];
    row?.querySelectorAll("a")[links.indexOf(event.target) + move[1]]?.focus();
    event.preventDefault();
  }

  search.addEventListener("input", update);
  menu.addEventListener("change", update);
  body.addEventListener("keydown", step);
  headings.forEach((heading) => heading.addEventListener("click", () => sort(heading)));
  rest.addEventListener("click", () => {
    body.classList.add("whole");
    body.rows[PAGE].querySelector("a").focus();
    count();
  });
  for (const button of document.querySelectorAll("[data-show]")) {
    button.addEventListener("click", () => {
      [search.value, menu.value] = ["", button.dataset.show];
      update();
      section.scrollIntoView();
      menu.focus({ preventScroll: true });
    });
  }
  count();
});
