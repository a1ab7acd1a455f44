// Everything from the server or the user reaches the page as a text node, never as markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const percent = (p) => (p < 0.005 ? "<1%" : p > 0.995 ? ">99%" : `${Math.round(100 * p)}%`);

/** Rows are kept by label, so that a belief's bars move instead of jumping. */
export function showBars(holder, items) {
  const old = new Map([...holder.children].map((row) => [row.dataset.label, row]));
  const rows = items.map(({ label }) => {
    const row = old.get(label) ?? make("div", { className: "bar" }, make("span", {}, label), make("b"), make("i"));
    row.dataset.label = label;
    return row;
  });
  holder.replaceChildren(...rows);
  holder.getBoundingClientRect();
  items.forEach(({ probability }, at) => {
    rows[at].children[1].textContent = percent(probability);
    rows[at].children[2].style.width = `${100 * probability}%`;
  });
  return holder;
}

export const bars = (items) => showBars(make("div", { className: "bars" }), items);

export async function request(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => String(value).trim() !== "");
  const reply = await fetch(`api/${path}?${new URLSearchParams(given)}`, options).catch(() => {
    throw new Error("Lookwise does not answer. Is `lookwise serve` still running?");
  });
  if (reply.ok) return reply;
  const refusal = await reply.json().catch(() => null);
  throw new Error(refusal?.error.message ?? `The server failed (${reply.status}).`);
}

export const json = async (...given) => (await request(...given)).json();

/** A line that shows loading and errors. Only the latest of its tasks may show an outcome. */
export function statusLine(id) {
  let latest = 0;
  const say = (text, kind = "") => Object.assign($(id), { textContent: text, className: `status ${kind}` });
  return async (waiting, work, show) => {
    const mine = ++latest;
    say(waiting, waiting && "loading");
    try {
      const outcome = await work();
      if (mine === latest) say(show(outcome) ?? "");
    } catch (error) {
      if (mine === latest) say(error.message, "error");
    }
  };
}

export function onSubmit(id, action) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

export const fields = (id) => Object.fromEntries(new FormData($(id)));
