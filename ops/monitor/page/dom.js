// Everything on the page is built here, from elements and text. No string is ever parsed as HTML.

export const $ = (id) => document.getElementById(id);

const drawn = new Set(["svg", "polyline", "polygon"]);
const nodes = (children) => children.flat(Infinity).filter(Boolean).map((c) => (c instanceof Node ? c : new Text(c)));

// h makes an element. Children that are false or empty are left out.
export function h(tag, { onclick, ...attributes }, ...children) {
  const element = drawn.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  element.onclick = onclick;
  element.append(...nodes(children));
  return element;
}

export const button = (label, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, label);

// show gives an element those children. It changes only what differs, so that
// the focus, a selection and a screen reader's place survive each refresh.
export function show(parent, ...children) {
  const wanted = nodes(children);
  const keyOf = (node) => node.dataset?.key;
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.childNodes]) {
    if (keyOf(old) && !keys.has(keyOf(old))) old.remove();
  }
  const keyed = new Map([...parent.children].filter(keyOf).map((old) => [keyOf(old), old]));
  const focused = document.activeElement;
  wanted.forEach((node, i) => {
    const here = parent.childNodes[i] ?? null;
    const old = keyOf(node) ? keyed.get(keyOf(node)) : here?.nodeName === node.nodeName && !keyOf(here) && here;
    if (old !== here) parent.insertBefore(old || node, here);
    if (old) update(old, node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
}

function update(old, node) {
  if (node instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  old.onclick = node.onclick;
  show(old, ...node.childNodes);
}
