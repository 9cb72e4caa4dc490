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
