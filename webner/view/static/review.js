import { $, api, badge, correct, fill, h, note, source, table, types, undo } from "./dom.js";

const TYPE_KEYS = "1234567890abcdefghijklmnopq";
let questions = [];
let answered = []; // for undo
let pending = Promise.resolve();

// Keys pressed quickly are answered in order, each for its own question.
function inTurn(action) {
  const done = pending.then(action).then(draw);
  pending = done.catch(() => {});
  return done.then();
}

async function load() {
  questions = await api("questions", { text: $("scope").value === "text" ? $("text").value : null });
}

async function answer(type) {
  if (!questions.length) return;
  await correct(questions[0].name, type === undefined ? questions[0].type : type);
  answered.push(questions.shift());
  if (!questions.length) await load();
}

async function takeBack() {
  if (!answered.length) return;
  await undo(answered.at(-1).name);
  questions.unshift(answered.pop());
}

async function remove(name) {
  await undo(name);
  answered = answered.filter((question) => question.name !== name);
  await load();
}

const actions = new Map([
  ["Enter", ["Confirm", () => answer()]],
  ...types.slice(0, TYPE_KEYS.length).map((type, at) => [TYPE_KEYS[at], [type, () => answer(type)]]),
  ["x", ["Not a name", () => answer(null)]],
  ["s", ["Skip", () => questions.push(...questions.splice(0, 1))]],
  ["u", ["Undo", takeBack]],
]);

async function draw() {
  const [question] = questions;
  const buttons = [...actions].map(([key, [label, act]]) => h("button", { onclick: () => inTurn(act) }, h("kbd", {}, key), label));
  const asked = question && [
    h("h2", {}, question.name),
    h("p", {}, badge(question.type), ` at confidence ${question.confidence.toFixed(2)}; mentions: ${question.count.toLocaleString()}`),
    note(source(question, 200)),
  ];
  fill($("question"), asked ?? note("No uncertain name is left here."), h("div", { class: "bar" }, buttons));
  const corrections = await api("corrections");
  const columns = {
    Name: (row) => row.name,
    Type: (row) => badge(row.type),
    "#": (row) => h("button", { onclick: () => inTurn(() => remove(row.name)) }, "Remove"),
  };
  const listed = corrections.length ? table(columns, corrections.slice(0, 200)) : note("Each answer is saved at once.");
  fill($("corrections"), h("h2", {}, `Corrections: ${corrections.length}`), listed);
}

export const show = () => inTurn(load);

$("scope").onchange = () => {
  $("scope").blur();
  return show();
};
addEventListener("keydown", (event) => {
  const onControl = event.target.matches("select") || (event.key === "Enter" && event.target.matches("a, button"));
  const action = actions.get(event.key.length === 1 ? event.key.toLowerCase() : event.key);
  if (action && !($("review").hidden || onControl || event.repeat || event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    inTurn(action[1]);
  }
});
