// Shows one pair of the tests that head_to_head.py made. Shares are in tenths of a point.
const { classes, clips, entries, pairs } = JSON.parse(document.getElementById("data").textContent);
const choices = [...document.querySelectorAll("select")];
const MOST_CLASSES = 10;

const write = (id, text) => (document.getElementById(id).textContent = text);
const points = (tenths) => `${tenths < 0 ? "-" : "+"}${(Math.abs(tenths) / 10).toFixed(1)}`;
const percent = (tenths) => `${(tenths / 10).toFixed(1)}%`;

function testOf(a, b) {
  const [later, earlier] = a > b ? [a, b] : [b, a];
  const start = 5 * ((later * (later - 1)) / 2 + earlier);
  const [difference, low, high, p, significant] = pairs.slice(start, start + 5);
  return a > b ? { difference, low, high, p, significant } : { difference: -difference, low: -high, high: -low, p, significant };
}

function fill(id, rows, numbersFrom = Infinity) {
  const body = document.getElementById(id);
  body.replaceChildren();
  for (const texts of rows) {
    const row = body.insertRow();
    texts.forEach((text, index) => {
      const cell = row.appendChild(document.createElement(index ? "td" : "th"));
      // A long name then wraps at its options, and not within a number.
      for (const piece of String(text).split(/(?=\[)|(?<=,)/)) cell.append(piece, document.createElement("wbr"));
      cell.classList.toggle("number", index >= numbersFrom);
    });
  }
  body.closest("section").hidden = !rows.length;
}

function differingSettings(a, b) {
  return Object.keys({ ...a.settings, ...b.settings }).flatMap((name) => {
    const [[ours, ourDetail], [theirs, theirDetail]] = [a, b].map((each) => each.settings[name] ?? ["none", ""]);
    if (ours !== theirs) return [[name, ours, theirs]];
    return ourDetail === theirDetail ? [] : [[name, `${ours} (${ourDetail})`, `${theirs} (${theirDetail})`]];
  });
}

function decidingClasses(a, b) {
  const gap = (index) => a.recall[index] - b.recall[index];
  const weight = (index) => Math.abs(gap(index)) * (document.body.querySelector("[data-by-clip]") ? clips[index] : 1);
  const order = [...classes.keys()].filter(gap).sort((one, other) => weight(other) - weight(one));
  return order.slice(0, MOST_CLASSES).map((i) => [classes[i], clips[i], percent(a.recall[i]), percent(b.recall[i]), points(gap(i))]);
}

function show() {
  const indices = choices.map((choice) => choice.selectedIndex);
  const [a, b] = indices.map((index) => entries[index]);
  for (const [side, entry] of Object.entries({ a, b })) {
    write(`${side}-score`, entry.score);
    write(`${side}-interval`, `95% interval ${entry.interval}`);
    write(`${side}-notes`, [...(entry.seeds > 1 ? [`${entry.seeds} seeds`] : []), ...entry.notes].join("; "));
    document.getElementById(`${side}-page`).href = `../entries/${entry.id}.html`;
  }
  if (a === b) {
    write("verdict", "Choose two different entries.");
    write("difference", "");
  } else {
    const { difference, low, high, p, significant } = testOf(...indices);
    const [winner, loser] = difference > 0 ? [a, b] : [b, a];
    const chance = p ? `p = ${(p / 1000).toFixed(3)}` : "p < 0.001";
    write("verdict", significant ? `${winner.name} beats ${loser.name}.` : "These results cannot tell the two apart.");
    write("difference", `A - B = ${points(difference)} points (95% interval ${points(low)} to ${points(high)}), ${chance}`);
  }
  document.getElementById("one-seed").hidden = a === b || Math.min(a.seeds, b.seeds) > 1;
  write("command", `escbench compare ${a.id} ${b.id}${document.getElementById("command").dataset.flags}`);
  fill("settings", differingSettings(a, b));
  fill("classes", decidingClasses(a, b), 1);
}

const asked = new URLSearchParams(location.search);
choices.forEach((choice, side) => {
  choice.append(...entries.map((entry) => new Option(`${entry.name}: ${entry.score}`, entry.id)));
  choice.value = asked.get(choice.name);
  if (choice.selectedIndex < 0) choice.selectedIndex = side && choices[0].selectedIndex === 0 ? 1 : 0;
  choice.oninput = () => {
    history.replaceState(null, "", `?${new URLSearchParams(choices.map((each) => [each.name, each.value]))}`);
    show();
  };
});
show();
