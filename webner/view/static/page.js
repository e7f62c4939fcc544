import { $, file } from "./dom.js";
import * as names from "./names.js";
import * as quality from "./quality.js";
import * as review from "./review.js";
import * as tag from "./tag.js";

const tabs = new Map(Object.entries({ tag, names, review, quality }));

function open() {
  const chosen = tabs.has(location.hash.slice(1)) ? location.hash.slice(1) : "tag";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${chosen}` ? "page" : null;
    link.blur(); // or Enter would follow the link again, and not answer a question
    $(link.hash.slice(1)).hidden = !link.ariaCurrent;
  }
  scrollTo(0, 0);
  tabs.get(chosen).show();
}

$("file").textContent = file;
addEventListener("hashchange", open);
open();
