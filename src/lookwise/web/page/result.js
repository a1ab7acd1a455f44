// One result: the picture with its boxes, the answer, and the dialogue a step at a time.

import { $, bars, make, percent, showBars } from "./common.js";

const COLOURS = ["#74c0fc", "#8ce99a", "#ffa8a8", "#d0bfff", "#66d9e8", "#ffc078", "#faa2c1", "#c0eb75"];
const MOST_BOXES = 20;
let shown, stepNumber, region, boxes;

$("back").addEventListener("click", () => showStep(stepNumber - 1));
$("next").addEventListener("click", () => showStep(stepNumber + 1));
$("dialogue").addEventListener("keydown", ({ key }) => {
  if (key === "ArrowLeft" || key === "ArrowRight") showStep(stepNumber + (key === "ArrowLeft" ? -1 : 1));
});

export function clearResult() {
  $("stage").hidden = $("answer").hidden = $("dialogue").hidden = true;
  $("stage").replaceChildren();
}

export function showPhoto(result, url) {
  const people = Map.groupBy(result.actions ?? [], (action) => String(action.person_xyxy));
  const doers = [...people.values()].map(([best]) => best).filter((action) => action.person_xyxy);
  const objects = (result.objects ?? []).filter((found) => !people.has(String(found.box_xyxy)));
  const names = [...new Set(objects.map((found) => found.label))];
  boxes = make(
    "div",
    {},
    ...objects.slice(0, MOST_BOXES).reverse().map((o) => box(result, o, o.box_xyxy, COLOURS[names.indexOf(o.label) % COLOURS.length])),
    ...doers.map((action) => box(result, action, action.person_xyxy, "#ffd43b", "doer")),
  );
  region = make("div", { className: "region" });
  const frame = make("div", { className: "frame" }, make("img", { src: url, alt: result.path }), region, boxes);
  frame.style.setProperty("--aspect", result.width / result.height);
  const counted = [...Map.groupBy(result.objects ?? [], (found) => found.label)];
  const chips = counted.map(([label, all]) => make("span", {}, `${label} ${all.length > 1 ? `×${all.length}` : percent(all[0].probability)}`));
  show(result, frame, [
    make("h2", {}, headline(result)),
    ...(people.size ? [...people.values()] : [[]]).flatMap((actions, at) =>
      ranking(people.size > 1 ? `Person ${at + 1}` : "Action", actions, "Nobody seems to be doing anything."),
    ),
    ...ranking("Scene", result.scenes, "None of the scenes."),
    make("h3", {}, "Objects"),
    chips.length ? make("div", { className: "chips" }, ...chips) : make("p", { className: "dim" }, "None found."),
  ]);
}

export function showClip(result, url) {
  const video = make("video", { src: url, controls: true });
  const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;
  const segments = result.segments.map((segment) =>
    make(
      "button",
      { className: "segment", onclick: () => (video.currentTime = segment.start) },
      make("span", { className: "dim" }, `${clock(segment.start)}–${clock(segment.end)} `),
      headline(segment),
    ),
  );
  region = boxes = make("div");
  show(result, video, [...ranking("Activity", result.activities, "No activity was seen."), make("h3", {}, "Timeline"), ...segments]);
}

function show(result, picture, answer) {
  shown = result;
  $("stage").replaceChildren(picture);
  $("answer").replaceChildren(...answer);
  $("stage").hidden = $("answer").hidden = false;
  $("dialogue").hidden = !result.dialogue?.length;
  showStep(0);
}

/** Step 0 is before any question, and shows the outcome. */
function showStep(number) {
  const steps = shown.dialogue ?? [];
  if (number < 0 || number > steps.length) return;
  const step = steps[(stepNumber = number) - 1];
  $("step-count").textContent = step ? `${number} of ${steps.length}` : `${steps.length} questions`;
  $("back").ariaDisabled = number === 0;
  $("next").ariaDisabled = number === steps.length;
  boxes.hidden = Boolean(step) && !["detector", "taught"].includes(step.sensor);
  region.hidden = !step?.region_xyxy;
  if (step?.region_xyxy) place(region, shown, step.region_xyxy);
  showBars($("step-belief"), step?.belief ?? []);
  if (!step) return $("step").replaceChildren(make("p", { className: "dim" }, "Language proposes and vision checks. Step through what was asked."));
  const isMeasure = ["tool", "motion"].includes(step.sensor);
  const reply = step.answer === null ? "can't tell" : isMeasure ? `${step.answer}` : `${step.label} ${percent(step.answer)}`;
  $("step").replaceChildren(
    make("p", { className: `sensor ${step.sensor === "language" ? "language" : ""}` }, step.sensor),
    make("p", { className: "question" }, step.question),
    make("p", {}, reply, make("span", { className: "dim" }, step.belief.length ? ` · ${step.gain_bits.toFixed(1)} bits` : "")),
  );
}

function headline({ actions, scenes }) {
  const best = [actions?.[0], scenes?.[0]].filter((item) => item?.probability >= 0.15);
  return best.map((item) => item.label).join(" · ") || "nothing certain";
}

function ranking(title, items, otherwise) {
  const likely = (items ?? []).filter((item, at) => at < 3 && (!at || item.probability >= 0.02));
  return [make("h3", {}, title), likely.length ? bars(likely) : make("p", { className: "dim" }, otherwise)];
}

function box(result, { label, probability }, corners, colour, kind = "") {
  const element = make("div", { className: `box ${kind}` }, make("span", {}, `${label} ${percent(probability)}`));
  element.style.setProperty("--colour", colour);
  place(element, result, corners);
  return element;
}

function place(element, { width, height }, [left, top, right, bottom]) {
  const insets = [top / height, 1 - right / width, 1 - bottom / height, left / width];
  element.style.inset = insets.map((share) => `${100 * share}%`).join(" ");
}
