// A dot whose centre another would cover moves sideways, so that a click opens the one it aims at.
const ROOM = 7; // pixels between centres
const SHIFTS = [0, 1, -1, 2, -2, 3, -3].map((steps) => steps * ROOM);

const plots = new ResizeObserver((changes) => {
  for (const { target, contentRect } of changes) {
    const placed = [];
    for (const dot of contentRect.width ? [...target.querySelectorAll("a circle")].reverse() : []) {
      const x = (parseFloat(dot.getAttribute("cx")) * contentRect.width) / 100;
      const y = (parseFloat(dot.getAttribute("cy")) * contentRect.height) / 100;
      const level = placed.filter((other) => Math.abs(other.y - y) < ROOM);
      const isFree = (shift) => level.every((other) => Math.hypot(other.x - x - shift, other.y - y) >= ROOM);
      const shift = SHIFTS.find(isFree) ?? 0;
      if (shift || dot.parentElement.style.translate) dot.parentElement.style.translate = `${shift}px`;
      placed.push({ x: x + shift, y });
    }
  }
});
for (const chart of document.querySelectorAll(".chart")) plots.observe(chart);
