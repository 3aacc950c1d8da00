// What every page has: the theme, copy buttons, and tables that know whether they fit.
{
  const root = document.documentElement;
  root.classList.add("scripted");
  // A browser that blocks storage throws; the choice then lasts for this page only.
  try { root.dataset.theme = localStorage.getItem("escbench-theme") ?? ""; } catch {}

  const switchTheme = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    try { localStorage.setItem("escbench-theme", root.dataset.theme); } catch {}
  };

  const copy = async (button) => {
    const text = button.parentElement.querySelector("pre");
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  };

  addEventListener("click", ({ target }) => {
    if (target.closest("#theme")) switchTheme();
    if (target.matches(".copyable button")) copy(target);
  });

  // A box that scrolls traps its sticky header, so one whose table fits stops being such a box.
  const widths = new ResizeObserver((changes) => {
    const boxes = changes.map(({ target }) => [target, target.scrollWidth <= target.clientWidth + 1]);
    requestAnimationFrame(() => {
      for (const [box, fits] of boxes) box.dataset.fits = fits;
    });
  });
  addEventListener("DOMContentLoaded", () => {
    for (const box of document.querySelectorAll(".scroll")) widths.observe(box);
  });
}
