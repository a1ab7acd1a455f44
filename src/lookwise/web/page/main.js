import { $, json, make } from "./common.js";
import { startCollection } from "./collection.js";
import { startGame } from "./game.js";
import { startKnowledge } from "./knowledge.js";
import { startLook } from "./look.js";

const about = await json("about");
$("prior").append(...about.priors.map((name) => make("option", {}, name)));
// Each gives the function that brings its page up to date.
const pages = { look: startLook(about), collection: startCollection(about), knowledge: startKnowledge(), game: startGame() };
const shownWith = {};

function open() {
  const wanted = location.hash.slice(1);
  const name = Object.hasOwn(pages, wanted) ? wanted : about.collection ? "collection" : "look";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    $(`page-${link.hash.slice(1)}`).hidden = !link.ariaCurrent;
  }
  if (shownWith[name] !== $("prior").value) pages[name]();
  shownWith[name] = $("prior").value;
}

addEventListener("hashchange", open);
$("prior").addEventListener("change", open);
open();
