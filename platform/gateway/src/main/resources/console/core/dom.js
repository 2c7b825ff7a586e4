// The only place that makes nodes. A string child is always a text node, so data is never markup.

const HANDLERS = ["onclick", "onsubmit", "onchange", "ontoggle"];

/** Makes an element: h("a.button", {href}, "Open"). Null, false and "" children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

function build(element, classes, children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  const names = [...classes, attributes.class].filter(Boolean).join(" ");
  for (const [name, value] of Object.entries({ ...attributes, class: names || null })) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") element.style.cssText = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "")
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}

/**
 * Makes the children of `parent` equal to `children` by changing the nodes that are there, so that
 * focus, selection and open sections outlast a refresh. Nodes are matched by `data-key`, else in
 * order. One with `data-own` looks after its own content, and is left as it is.
 */
export function patch(parent, ...children) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const kept = nodes(children).map((fresh) => {
    const old = spare.get(identity(fresh))?.shift();
    return old ? update(old, fresh) : fresh;
  });
  [...spare.values()].flat().forEach((node) => node.remove());
  let cursor = parent.firstChild;
  for (const node of kept) {
    if (node === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(node, cursor);
  }
}

function identity(node) {
  return `${node.nodeName} ${node.classList?.[0]} ${node.dataset?.key}`;
}

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.hasAttribute("data-own")) {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (name === "style") old.style.cssText = fresh.style.cssText;
      else if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    for (const name of HANDLERS) old[name] = fresh[name];
    patch(old, [...fresh.childNodes]);
  }
  return old;
}

/** Places a lasting `data-own` node. Once it is on the page, a stand-in keeps it from being moved. */
export const mounted = (node) => (node.isConnected ? node.cloneNode(false) : node);
