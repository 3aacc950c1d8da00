// Tabs, search, sorting and choices. The address holds all of them, so a view can be shared.
const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const state = new URLSearchParams(location.search);
const rows = all("tr[data-row]");
const bodies = new Map(all("table.sortable tbody").map((body) => [body, all("tr[data-row]", body)]));

function change(name, value) {
  if (value) state.set(name, value);
  else state.delete(name);
  history.replaceState(null, "", `?${state}`.replace(/\?$/, location.pathname) + location.hash);
  show();
}

function show() {
  for (const control of all("[data-view]")) {
    control.value = state.get(control.name) ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  const costs = document.querySelector("[name=costs]")?.value;
  for (const cell of costs === undefined ? [] : all("[data-costs]")) cell.hidden = cell.dataset.costs !== costs;
  showTabs();
  sort();
  filter();
  shorten();
}

// Without this script, the panels of a card simply follow one another.
function showTabs() {
  for (const list of all("[role=tablist]")) {
    const tabs = [...list.children];
    const chosen = tabs.find((tab) => tab.value === state.get(tab.name)) ?? tabs[0];
    for (const tab of tabs) {
      tab.ariaSelected = tab === chosen;
      tab.tabIndex = tab === chosen ? 0 : -1;
      panelOf(tab).classList.toggle("away", tab !== chosen);
    }
  }
}

const panelOf = (tab) => document.getElementById(tab.getAttribute("aria-controls"));
const collator = new Intl.Collator("en", { numeric: true });

// `sort=parameters` puts the least first, and `sort=-parameters` the most.
function sort() {
  const [, minus, key] = (state.get("sort") ?? "").match(/^(-?)(.*)/);
  for (const button of all("th button")) {
    button.parentElement.ariaSort = button.value !== key ? null : minus ? "descending" : "ascending";
  }
  for (const [body, members] of bodies) {
    const valueOf = (row) => [...row.cells].find((cell) => cell.dataset.key === key && !cell.hidden)?.dataset.sort ?? "";
    const keyed = members.map((row) => [key && valueOf(row), row]);
    // Cells without a value go last in either direction.
    keyed.sort(([a], [b]) => !a - !b || (minus ? -1 : 1) * (a - b || collator.compare(a, b)));
    const shown = all("tr[data-row]", body);
    if (keyed.some(([, row], index) => row !== shown[index])) body.append(...keyed.map(([, row]) => row));
  }
}

function textOf(node) {
  if (node.matches?.("td[hidden], sup, .source")) return "";
  return node.nodeValue ?? [...node.childNodes].map(textOf).join(" ");
}

function filter() {
  // A number keeps the word after it, so that "3 seeds" does not find 83.1% with 7 seeds.
  const terms = (state.get("search") ?? "").toLowerCase().replace(/\s+/g, " ").match(/\d+ [a-z]\S*|\S+/g) ?? [];
  const recipe = document.querySelector("[name=recipe]")?.value;
  for (const row of rows) {
    const text = terms.length ? ` ${textOf(row).toLowerCase().replace(/\s+/g, " ")}` : "";
    const found = terms.every((term) => text.includes(term.includes(" ") ? ` ${term}` : term));
    row.hidden = !found || Boolean(recipe && row.dataset.recipe !== recipe);
  }
  const matches = (parent) => all("tr[data-row]:not([hidden])", parent).length;
  for (const group of all("[data-group]")) group.hidden = !matches(group);
  for (const note of all(".empty")) note.hidden = matches(note.parentElement) > 0;
  for (const tab of all("[role=tab]:has(small)")) tab.lastElementChild.textContent = matches(panelOf(tab));
}

function shorten() {
  for (const button of all(".show-all")) {
    const limit = state.has("rows") ? Infinity : Number(button.value);
    for (const body of all("tbody", button.parentElement)) {
      all("tr[data-row]:not([hidden])", body).forEach((row, index) => row.toggleAttribute("data-later", index >= limit));
    }
    button.hidden = !button.parentElement.querySelector("[data-later]:not([hidden])");
  }
}

// Two ticked rows get a link to their head to head, on each dataset that both have.
const ticked = [];
function tick(box) {
  if (box.checked) ticked.push(box);
  else ticked.splice(ticked.indexOf(box), 1);
  if (ticked.length > 2) ticked.shift().checked = false;
  const [a, b] = ticked.map((each) => JSON.parse(each.value));
  const bar = document.getElementById("chosen");
  bar.hidden = !a;
  for (const link of all("a", bar)) {
    const contest = link.dataset.contest;
    link.hidden = !(a?.[contest] && b?.[contest]);
    if (!link.hidden) link.search = new URLSearchParams({ a: a[contest], b: b[contest] });
  }
  const shared = bar.querySelector("a:not([hidden])");
  bar.firstElementChild.textContent = !b ? "Tick a second row." : shared ? "Head to head on" : "These share no dataset.";
}

addEventListener("input", ({ target }) => {
  if (target.matches("[data-view]")) change(target.name, target.value);
  if (target.matches("[type=checkbox]")) tick(target);
});

addEventListener("click", ({ target }) => {
  if (target.matches(".show-all")) change("rows", "all");
  const button = target.closest("[role=tab], th button");
  if (button?.role === "tab") change(button.name, button.previousElementSibling && button.value);
  else if (button) {
    const order = button.parentElement.ariaSort;
    const descending = order ? order === "ascending" : "mostFirst" in button.dataset;
    change("sort", (descending ? "-" : "") + button.value);
  }
});

addEventListener("keydown", ({ target, key }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step || target.role !== "tab") return;
  const tabs = [...target.parentElement.children];
  const next = tabs.at((tabs.indexOf(target) + step) % tabs.length);
  next.click();
  next.focus();
});

show();
