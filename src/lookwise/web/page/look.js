// Photos and clips come in, and go to the server with the labels in the form.

import { $, fields, json, make, onSubmit, request, statusLine } from "./common.js";
import { clearResult, showClip, showPhoto } from "./result.js";

const CLIP = /\.(mp4|m4v|mov|webm|mkv|avi|mpe?g|mts|m2ts|wmv|flv|3gp|ogv)$/i;
const run = statusLine("look-status");
let current, about;

export function startLook(told) {
  about = told;
  $("files").addEventListener("change", ({ target }) => {
    addFiles(target.files);
    target.value = "";
  });
  addEventListener("paste", (event) => addFiles(event.clipboardData.files));
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      event.preventDefault();
      $("drop").classList.toggle("over", name === "dragover");
      if (name === "drop") addFiles(event.dataTransfer.files);
    });
  }
  onSubmit("labels", look);
  return look;
}

export function addFiles(files) {
  const buttons = [...files].map((file) => {
    const button = make("button", { onclick: () => choose(entry) }, file.name);
    const entry = { file, button, isClip: file.type.startsWith("video/") || CLIP.test(file.name) };
    return button;
  });
  if (!buttons.length) return;
  location.hash = "look";
  $("drop").classList.add("used");
  $("shelf").append(...buttons);
  buttons[0].click();
}

function choose(entry) {
  current = entry;
  for (const button of $("shelf").children) button.ariaPressed = button === entry.button;
  clearResult();
  look();
}

function look() {
  if (!current) return;
  const entry = current;
  const { file, isClip } = entry;
  const { actions, ...lists } = fields("labels");
  const query = { ...lists, [isClip ? "activities" : "actions"]: actions, prior: $("prior").value, name: file.name, explain: true };
  const waiting = about.is_ready ? `Looking at ${file.name}…` : "Loading the models. The very first run downloads them…";
  run(
    waiting,
    async () => {
      const limit = about.limits[isClip ? "clip" : "photo"];
      if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit / 2 ** 20} MB.`);
      const upload = { method: "POST", body: file };
      const result = await json(isClip ? "watch" : "see", query, upload);
      entry.url ??= URL.createObjectURL(isClip ? file : await (await request("upright", {}, upload)).blob());
      return result;
    },
    (result) => {
      about.is_ready = true;
      (isClip ? showClip : showPhoto)(result, entry.url);
    },
  );
}
