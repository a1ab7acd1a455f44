import { $, fields, json, make, onSubmit, request, statusLine } from "./common.js";
import { addFiles } from "./look.js";

const run = statusLine("collection-status");
let query;

export function startCollection({ collection }) {
  if (!collection) {
    $("search").hidden = true;
    $("collection-status").textContent =
      "No collection is open. Tag one with “lookwise see photos --out tags.jsonl”, then run “lookwise serve --results tags.jsonl”.";
    return () => {};
  }
  const { q, by } = $("search").elements;
  by.hidden = !collection.has_embeddings;
  for (const [label, count] of Object.values(collection.commonest).flatMap((labels) => labels.slice(0, 4))) {
    const choose = () => ([q.value, by.value] = [label, "labels"]);
    const chip = make("button", { type: "button", onclick: () => choose() && search() }, `${label} `, make("span", { className: "dim" }, count));
    $("commonest").append(chip);
  }
  onSubmit("search", search);
  by.addEventListener("change", search);
  $("more").addEventListener("click", () => fetchFrom($("grid").children.length));
  return search;
}

function search() {
  query = fields("search");
  fetchFrom(0);
}

function fetchFrom(offset) {
  run(
    "Searching…",
    () => json("collection", { ...query, offset }),
    ({ total, photos }) => {
      $("grid")[offset ? "append" : "replaceChildren"](...photos.map(card));
      $("more").hidden = $("grid").children.length >= total;
      if (!total) return `No photo has the labels “${query.q}”.${$("search").elements.by.hidden ? "" : " Try searching by free text."}`;
      return query.by === "likeness" && query.q ? "The closest photos first" : `${total.toLocaleString("en")} photo${total > 1 ? "s" : ""}`;
    },
  );
}

function card({ number, caption, result }) {
  const open = () =>
    run(
      "Opening…",
      async () => (await request(`collection/${number}.jpg`)).blob(),
      (photo) => addFiles([new File([photo], result.path.split(/[\\/]/).pop())]),
    );
  const picture = make("img", { loading: "lazy", alt: result.path, src: `api/collection/${number}.jpg?side=420` });
  return make("button", { title: result.path, onclick: open }, picture, make("span", {}, caption));
}
