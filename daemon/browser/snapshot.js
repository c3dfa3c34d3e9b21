// The page as it now stands, as HTML that reads the same without a browser.
() => {
  // In a document without a window, copies load nothing and run nothing.
  const inert = document.implementation.createHTMLDocument("");
  const shown = (node) => {
    if (node.shadowRoot) return node.shadowRoot.childNodes;
    const assigned = node.localName === "slot" ? node.assignedNodes() : [];
    return assigned.length ? assigned : node.childNodes;
  };
  const copy = (node) => {
    const twin = inert.importNode(node, false);
    if (node.localName === "script" && node.type !== "application/ld+json") return twin;
    // A router may have changed the address since the page was fetched.
    const leaves = node instanceof HTMLAnchorElement && /^(?:[^#]|#!?\/)/.test(node.getAttribute("href") ?? "");
    if (leaves) twin.setAttribute("href", node.href);
    for (const child of shown(node)) {
      const idle = child.nodeType === Node.COMMENT_NODE || ["noscript", "style"].includes(child.localName);
      if (!idle) twin.appendChild(copy(child));
    }
    return twin;
  };
  const root = copy(document.documentElement);
  // It has links such as #/news/1 read as pages.
  const mark = Object.assign(inert.createElement("meta"), { name: "refreshd-rendered", content: "1" });
  (root.querySelector("head") ?? root).append(mark);
  return "<!doctype html>" + root.outerHTML;
}
