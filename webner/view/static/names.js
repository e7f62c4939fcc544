import { $, api, badge, corrector, fill, h, latest, note, onPause, source, table, types } from "./dom.js";

const PAGE = 50;
let offset = 0;

const columns = {
  Name: (row) => row.name,
  Type: (row) => badge(row.type),
  Source: (row) => row.source,
  "#Confidence": (row) => row.confidence.toFixed(2),
  "#Count": (row) => row.count.toLocaleString(),
  Line: (row) => h("span", { class: "quiet" }, source(row, 35)),
  "": (row) => corrector(row.name, () => show()),
};

export const show = latest(
  () => api(`names?${new URLSearchParams({ search: $("search").value, type: $("type").value, offset, limit: PAGE + 1 })}`),
  (rows) => {
    fill($("name-rows"), rows.length ? table(columns, rows.slice(0, PAGE)) : note("No name matches."));
    $("previous").disabled = offset === 0;
    $("next").disabled = rows.length <= PAGE;
  },
);

function turnTo(row) {
  offset = Math.max(row, 0);
  return show();
}

$("type").append(...types.map((type) => h("option", { value: type }, type)));
$("type").onchange = () => turnTo(0);
$("previous").onclick = () => turnTo(offset - PAGE);
$("next").onclick = () => turnTo(offset + PAGE);
onPause($("search"), () => turnTo(0));
