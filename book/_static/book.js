// On a phone the page's contents open in a drawer, which would go on covering the chosen section.
document.addEventListener("click", (event) => {
  event.target.closest("dialog a[href^='#']")?.closest("dialog").close();
});

// Every folded cell has the same spoken label. Without it, a screen reader reads the visible one.
document.addEventListener("DOMContentLoaded", () => {
  for (const summary of document.querySelectorAll("details.hide > summary")) {
    summary.removeAttribute("aria-label");
  }
});

// A line may break after a formula, which would leave its comma to start the next one.
document.addEventListener("DOMContentLoaded", () => {
  for (const formula of document.querySelectorAll(".bd-article p > span.math")) {
    const mark = formula.nextSibling;
    if (mark?.nodeType !== Node.TEXT_NODE || !/^[.,:;?)]/.test(mark.data)) continue;
    mark.splitText(1);
    const pair = Object.assign(document.createElement("span"), { className: "with-punctuation" });
    formula.before(pair);
    pair.append(formula, mark);
  }
});
