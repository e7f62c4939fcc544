import { $, api, badge, fill, h, note, table, types } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [560, 230, 56, 12, 196];
const range = (length) => Array.from({ length }, (_, at) => at);
const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), children);
const legend = () => h("div", { class: "bar" }, types.map(badge));

// One line per type. `value(type, at)` is its height over `labels[at]`.
function lines(title, labels, value) {
  const most = Math.max(4, ...types.flatMap((type) => labels.map((_, at) => value(type, at))));
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = Math.ceil(most / 4 / power) * power;
  const x = (at) => LEFT + 24 + (at * (WIDTH - LEFT - 56)) / Math.max(labels.length - 1, 1);
  const y = (amount) => BOTTOM - (amount / (4 * step)) * (BOTTOM - TOP);
  return h(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    range(5).map((at) => [
      h("line", { x1: LEFT, x2: WIDTH, y1: y(at * step), y2: y(at * step) }),
      h("text", { x: LEFT - 8, y: y(at * step) + 4, "text-anchor": "end" }, (at * step).toLocaleString()),
    ]),
    labels.map((label, at) => h("text", { x: x(at), y: BOTTOM + 20, "text-anchor": "middle" }, label)),
    types.map((type) => [
      h("polyline", { hue: type, points: labels.map((_, at) => `${x(at)},${y(value(type, at))}`).join(" ") }),
      labels.map((_, at) =>
        h("circle", { hue: type, cx: x(at), cy: y(value(type, at)), r: 3.5 }, h("title", {}, `${type}: ${value(type, at)}`)),
      ),
    ]),
  );
}

function share(type, value) {
  const bar = h("svg", { viewBox: "0 0 170 14", class: "share" }, h("rect", { hue: type, width: 130 * value, height: 14 }));
  bar.append(h("text", { x: 130 * value + 5, y: 11 }, value.toFixed(2)));
  return bar;
}

export async function show() {
  const info = await api("info");
  const total = (rows, test) => rows.filter(test).reduce((sum, row) => sum + row.names, 0);
  const rounds = [...new Set(info.rounds.map((row) => row.round))];
  const grown = (type, at) => total(info.rounds, (row) => row.type === type && row.round <= rounds[at]);
  const first = Math.min(5, ...info.confidences.map((row) => Math.round(row.confidence * 10)));
  const tenths = range(10).filter((tenth) => tenth >= first);
  const binned = (type, at) => total(info.confidences, (row) => row.type === type && Math.round(row.confidence * 10) === tenths[at]);
  const scores = {
    Type: (row) => badge(row.type),
    "#Seeds": (row) => row.seeds.toLocaleString(),
    "#Learned": (row) => row.learned.toLocaleString(),
    Precision: (row) => row.precision !== null && share(row.type, row.precision),
    Recall: (row) => row.recall !== null && share(row.type, row.recall),
  };
  const confused = { Type: (row) => badge(row.type), "Taken for": (row) => badge(row.taken_for), "#Seeds": (row) => row.seeds };
  const weak = { Seed: (row) => row.name, Type: (row) => badge(row.type), Problem: (row) => row.problem };
  const estimated = info.types.some((row) => row.held_out);
  fill(
    $("quality"),
    card("Names after each round", legend(), lines("Growth", rounds.map((round) => (round ? `round ${round}` : "seeds")), grown)),
    card("Learned names by confidence", legend(), lines("Confidence", tenths.map((tenth) => `${tenth * 10}–${tenth * 10 + 10}%`), binned)),
    card(
      "Scores on held-out seeds",
      table(scores, info.types),
      note(estimated ? "Rough: they rest on few seeds, and ignore boundaries." : "This method holds no seeds out."),
      info.confusions.length > 0 && [h("h3", {}, "Types that are confused"), table(confused, info.confusions)],
    ),
    card("Weak or ambiguous seeds", info.weak_seeds.length ? table(weak, info.weak_seeds.slice(0, 100)) : note("None.")),
  );
}
