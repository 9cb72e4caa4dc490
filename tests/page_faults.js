// Run in the browser by test_site.py. Returns what a reader would see wrong on the page.
() => {
  const faults = [];
  const article = document.querySelector(".bd-article, .bd-search-container");
  const all = (selector) => [...article.querySelectorAll(selector)];
  const report = (fault, text) => faults.push(`${fault}: ${text.trim().slice(0, 100)}`);

  for (const maths of all(".math")) {
    // MathJax shows an unknown command in red, and carries on.
    const wrong = maths.querySelector('mjx-merror, mjx-mtext[style*="red"]');
    if (wrong || !maths.querySelector("mjx-container")) report("bad maths", maths.textContent);
  }
  for (const maths of all("span.math")) {
    // It fits its own box, or is so short that the box should have made room.
    const width = maths.querySelector("mjx-math")?.offsetWidth;
    const fits = width <= maths.clientWidth - 3 || width < innerWidth / 2;
    if (fits && maths.offsetHeight > maths.clientHeight + 5) {
      report("needless scrollbar", maths.textContent);
    }
  }

  const source = /\$\$|\$[^\s$\d][^$]*\$|\\[a-zA-Z]{2,}|```|:::|\{[a-z-]+\}`|^\([\w-]+\)=|\]\(|:\w+:`/m;
  const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { parentElement, data } = texts.currentNode;
    const verbatim = parentElement.closest("pre, code, script, style, mjx-container, .bp-slider");
    if (!verbatim && source.test(data)) report("unrendered", data);
  }
  for (const node of all(".problematic, .system-message")) report("unrendered", node.textContent);

  for (const image of all("img")) {
    // Without alt text, Sphinx puts the file's name there.
    if (!image.alt.trim() || /\.(png|svg|jpe?g)$/.test(image.alt)) report("no alt text", image.src);
    if (!image.naturalWidth) report("missing file", image.src);
  }

  const page = document.documentElement;
  for (const box of [page, article, article.closest(".bd-article-container") ?? article]) {
    if (box.scrollWidth > box.clientWidth + 1) {
      report("too wide", `${box.scrollWidth} px in ${box.tagName} of ${box.clientWidth} px`);
    }
  }
  return faults;
}
