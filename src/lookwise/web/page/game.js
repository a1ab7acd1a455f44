// Twenty questions. The server keeps nothing: each request carries every answer so far.

import { $, json, percent, showBars, statusLine } from "./common.js";

const run = statusLine("game-status");
const replies = [...$("replies").querySelectorAll("[value]")];
let answers = [];
let question;

export function startGame() {
  for (const button of replies) {
    button.addEventListener("click", () => {
      if (question) step([...answers, { label: question.label, reply: button.value }]);
    });
  }
  $("restart").addEventListener("click", () => step([]));
  return () => step([]);
}

function step(given) {
  const lists = replies.map(({ value }) => [value, given.filter((a) => a.reply === value).map((a) => a.label).join()]);
  run(
    given.length ? "" : "Thinking…",
    () => json("ask/next", { ...Object.fromEntries(lists), top: 6, prior: $("prior").value }),
    (state) => {
      const [best] = state.belief;
      [answers, question] = [given, state.question];
      $("game-count").textContent = question ? `Think of a place. Question ${given.length + 1} of 20` : `After ${given.length} questions`;
      $("game-question").textContent = question?.text ?? `My guess: ${best.label} (${percent(best.probability)})`;
      for (const button of replies) button.ariaDisabled = !question;
      showBars($("game-belief"), state.belief);
    },
  );
}
