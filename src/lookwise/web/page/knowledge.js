import { $, bars, fields, json, make, onSubmit, statusLine } from "./common.js";

const EXAMPLES = { object: "horse", scene: "kitchen", near: "sink, towel", seen: "sink, towel" };
const run = statusLine("knowledge-status");

export function startKnowledge() {
  const { question, about } = $("ask").elements;
  question.addEventListener("change", () => {
    if (Object.values(EXAMPLES).includes(about.value)) about.value = EXAMPLES[question.value.split(" ")[1]];
    ask();
  });
  onSubmit("ask", ask);
  return ask;
}

function ask() {
  const { question, about, among } = fields("ask");
  const [path, given] = question.split(" ");
  run(
    "Asking…",
    () => json(`ask/${path}`, { [given]: about, among, explain: true, prior: $("prior").value }),
    (answers) => {
      $("answers").hidden = false;
      $("answers").replaceChildren(...answers.map((answer) => make("div", {}, bars([answer]), evidence(answer.evidence))));
    },
  );
}

function evidence(pieces) {
  const said = [...Map.groupBy(pieces, (piece) => piece.source).values()].map(
    ([{ source, statement, count }]) => `${source}: ${statement}${count === null ? "" : ` ×${count.toLocaleString("en")}`}`,
  );
  return make("p", { className: "evidence" }, said.join(" · ") || "No count in the text: from related words.");
}
