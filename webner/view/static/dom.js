// Building blocks. Text only ever enters the page as text nodes, so a name or a line cannot become markup.

export const $ = (id) => document.getElementById(id);
const SVG = new Set(["svg", "g", "line", "rect", "circle", "polyline", "text", "title"]);

export async function api(path, body, method = body ? "POST" : "GET") {
  const reply = await fetch(`api/${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const data = await reply.json().catch(() => ({ error: `The server answered: ${reply.statusText}.` }));
  if (!reply.ok) throw new Error(data.error);
  $("error").hidden = true;
  return data;
}

addEventListener("unhandledrejection", ({ reason }) => {
  const lost = reason.message.includes("fetch");
  $("error").textContent = lost ? "The server does not answer. Is webner serve still running?" : reason.message;
  $("error").hidden = false;
});

// Wraps `load` and `show` so that a slow reply never overwrites a later one.
export function latest(load, show) {
  let calls = 0;
  return async (...values) => {
    const call = ++calls;
    const result = await load(...values);
    if (call === calls) show(result, ...values);
  };
}

export function onPause(input, action) {
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  });
}

export const { file, types } = await api("types");

// `hue` colours an element as that type; attributes starting with `on` are handlers.
export function h(tag, { hue, ...attributes } = {}, ...children) {
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  if (hue) {
    const at = types.includes(hue) ? types.indexOf(hue) : [...hue].reduce((sum, c) => sum + c.codePointAt(0), 0);
    node.style.setProperty("--hue", (200 + 137 * at) % 360);
  }
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

export const note = (...children) => h("p", { class: "quiet" }, children);
export const badge = (type) => (type ? h("mark", { hue: type }, type) : "not a name");

// `columns` maps each heading to a function of the row. A heading that starts with # is a column of numbers.
export function table(columns, rows) {
  const cells = (tag, content) =>
    Object.keys(columns).map((key) => h(tag, { class: key[0] === "#" ? "number" : "" }, content(key)));
  const body = rows.map((row) => h("tr", {}, cells("td", (key) => columns[key](row))));
  return h("table", {}, h("thead", {}, h("tr", {}, cells("th", (key) => key.replace(/^#/, "")))), h("tbody", {}, body));
}

// The line that a name was learned from, with its page.
export function source({ name, line, url }, around = 70) {
  if (!line) return [];
  const at = line.indexOf(name);
  const [start, end] = [Math.max(at - around, 0), at + name.length + around];
  const text = at < 0 ? line.slice(0, end) : [line.slice(start, at), h("b", {}, name), line.slice(at + name.length, end)];
  const link = /^https?:\/\//.test(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, "source") : url;
  return [start > 0 && "…", text, end < line.length && "…", " ", link];
}

export const correct = (name, type) => api("corrections", { name, type });
export const undo = (name) => api("corrections", { name }, "DELETE");

export function corrector(name, done) {
  const choices = [...types, null];
  const onchange = ({ target }) => correct(name, choices[target.selectedIndex - 1]).then(done);
  const options = ["Correct…", ...types, "not a name"].map((label) => h("option", {}, label));
  return h("select", { "aria-label": `Correct ${name}`, onchange }, options);
}
