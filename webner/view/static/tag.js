import { $, api, badge, corrector, fill, h, latest, note, onPause, source, table } from "./dom.js";

const FEATURES = 9;
const HINT = "Click an entity to see why it was tagged, or any other capitalised word to see why it was not.";
const counts = (seen) => Object.entries(seen).map(([key, count]) => `${key} ${count.toLocaleString()}`).join(", ");
const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);

function push(row, margin, most) {
  const width = Math.min(Math.abs(margin) / most, 1) * 50;
  const bar = { x: margin < 0 ? 50 - width : 50, width, height: 10, hue: (margin < 0 ? row.runner_up : row.type) ?? "none" };
  return h("svg", { class: "push", viewBox: "0 0 100 10" }, h("rect", bar));
}

// How often training saw a feature with the chosen type, of all the times it saw it.
function seen(row, byType) {
  const [own, all] = [byType[row.type] ?? 0, Object.values(byType).reduce((total, count) => total + count)];
  return h("span", { class: "quiet", title: counts(byType) }, `${own.toLocaleString()} of ${all.toLocaleString()}`);
}

function evidence(row) {
  const [shown, rest] = [row.evidence.slice(0, FEATURES), row.evidence.slice(FEATURES)];
  const most = Math.max(...shown.map((item) => Math.abs(item.weight - item.rival)), 0.01);
  const more = { feature: `${rest.length} more`, weight: sum(rest, "weight"), rival: sum(rest, "rival") };
  const total = { feature: h("b", {}, "total"), weight: row.total, rival: row.runner_up_total };
  const columns = {
    Feature: (item) => item.feature,
    [`#${row.contested ? `For ${row.type ?? "no name"}` : "For a span"}`]: (item) => item.weight.toFixed(2),
    [`#${row.contested ? `For ${row.runner_up ?? "no name"}` : "Outside"}`]: (item) => item.rival.toFixed(2),
    "": (item) => item.seen && push(row, item.weight - item.rival, most),
    "#Seen": (item) => Object.keys(item.seen ?? {}).length > 0 && seen(row, item.seen),
  };
  return table(columns, [...shown, ...(rest.length ? [more] : []), total]);
}

const explain = latest(
  (text, at) => api("explain", { text, at }),
  ([row], text, at) => {
    if (!row) return fill($("explanation"), note("Nothing there looks like a name. ", HINT));
    const again = () => show().then(() => explain(text, at));
    const words = {
      Word: (word) => word.text,
      Role: (word) => word.role,
      "#Probability": (word) => word.probability.toFixed(2),
      Usage: (word) => word.usage,
      Written: (word) => h("span", { class: "quiet" }, counts(word.case)),
    };
    for (const mark of $("tagged").querySelectorAll("mark")) mark.classList.toggle("chosen", +mark.dataset.start === row.start);
    fill(
      $("explanation"),
      h("h2", {}, row.text),
      h("div", { class: "bar" }, badge(row.type), row.type && `score ${row.score.toFixed(2)}`, corrector(row.text, again)),
      h("ul", {}, row.steps.map((step) => h("li", {}, step))),
      h("h3", {}, "Evidence"),
      evidence(row),
      h("h3", {}, "Bounds"),
      table(words, row.words),
      row.origins.map((origin) => [h("h3", {}, `Known as ${origin.type}: ${origin.source}`), note(source(origin))]),
    );
  },
);

export const show = latest(
  async () => ({ text: $("text").value, ...(await api("tag", { text: $("text").value })) }),
  ({ text, entities }) => {
    const letters = Array.from(text); // offsets count code points, which JavaScript's strings do not
    const plain = (start, end) => {
      const part = letters.slice(start, end).join("");
      const onclick = () => explain(text, start + Array.from(part.slice(0, getSelection().anchorOffset)).length);
      return part && h("span", { onclick }, part);
    };
    const parts = entities.map(({ start, text: name, type }, at) => {
      const onclick = () => explain(text, start);
      const onkeydown = ({ key }) => void (key === "Enter" && onclick());
      const attributes = { hue: type, "data-type": type, "data-start": start, tabindex: 0, role: "button" };
      return [plain(entities[at - 1]?.end ?? 0, start), h("mark", { ...attributes, onclick, onkeydown }, name)];
    });
    fill($("tagged"), parts, plain(entities.at(-1)?.end ?? 0));
    fill($("tally"), text && `${entities.length.toLocaleString()} ${entities.length === 1 ? "entity" : "entities"}`);
    fill($("explanation"), note(HINT));
  },
);

onPause($("text"), show);
