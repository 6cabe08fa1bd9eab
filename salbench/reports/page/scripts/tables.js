// A column sorts best first, and the other way on a second click. Empty cells stay last, and a row
// stays in its group, so quoted rows never mix with measured ones.
function sortBy(heading) {
  const reverse = { ascending: "descending", descending: "ascending" };
  const order = reverse[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const { first, firstWords, secondWords } = heading.dataset;
  heading.dataset.order = order === first ? firstWords : secondWords;

  const sign = order === "ascending" ? 1 : -1;
  const compare = (a, b) => {
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x === undefined) {
      return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    }
    return x === "" || y === "" ? (x === "") - (y === "") : sign * (x - y);
  };
  const at = heading.cellIndex;
  for (const body of heading.closest("table").tBodies) {
    const rows = [...body.querySelectorAll("tr:not(.group)")];
    body.append(...rows.sort((a, b) => compare(a.cells[at], b.cells[at])));
  }
}

for (const heading of document.querySelectorAll("th[data-first]")) {
  heading.onclick = () => sortBy(heading);
}

// The counts of a paper's claims include the rows that were not run, so those must show too.
for (const link of document.querySelectorAll("a.to-claims")) {
  link.onclick = () => (byId("show-not-run").checked = true);
}
