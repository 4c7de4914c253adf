// morph makes a node look like another while keeping the elements that stay, and so focus, selection and scroll.
// An element with an id is only ever matched with that id: a button never comes to decide something else.
export function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  if (node.isEqualNode(wanted)) return;
  copyAttributes(node, wanted);

  const named = new Map();
  const unnamed = [];
  for (const child of node.childNodes) {
    if (child.id) named.set(child.id, child);
    else unnamed.push(child);
  }
  const children = [...wanted.childNodes].map((want) => {
    const at = want.id ? -1 : unnamed.findIndex((child) => child.nodeName === want.nodeName);
    const kept = at < 0 ? named.get(want.id) : unnamed.splice(at, 1)[0];
    if (kept) morph(kept, want);
    return kept ?? want;
  });

  const staying = new Set(children);
  for (const child of [...node.childNodes]) if (!staying.has(child)) child.remove();
  // Moving an element resets what is scrolled inside it, so text makes way for elements and not the reverse.
  let cursor = node.firstChild;
  for (const child of children) {
    while (cursor && cursor !== child && cursor.nodeType !== Node.ELEMENT_NODE && child.nodeType === Node.ELEMENT_NODE) {
      const text = cursor;
      cursor = cursor.nextSibling;
      text.remove();
    }
    if (child === cursor) cursor = cursor.nextSibling;
    else node.insertBefore(child, cursor);
  }
}

// Whether a <details> is open is the reader's to say.
function copyAttributes(node, wanted) {
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
}
