// Building elements. Strings only ever become text nodes, so no name can turn into markup.
import { explain } from "./words.js";

const ICONS = {
  live: "M12 12h.01M8.5 8.5a5 5 0 0 0 0 7M15.5 8.5a5 5 0 0 1 0 7M5.6 5.6a9 9 0 0 0 0 12.8M18.4 5.6a9 9 0 0 1 0 12.8",
  enrol: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  recordings: "M4 10v4M8 7v10M12 4v16M16 8v8M20 11v2",
  people: "M6 8a3 3 0 1 0 6 0a3 3 0 1 0-6 0M3 20a6 6 0 0 1 12 0M15.5 5.2a3 3 0 0 1 0 5.6M17.5 14.6A6 6 0 0 1 21 20",
  compare: "M12 4v16M8 20h8M5 7h14M6 7l-3 7a3 3 0 0 0 6 0zM18 7l-3 7a3 3 0 0 0 6 0z",
  play: "M8 5.5v13l10.5-6.5z",
  stop: "M7 7h10v10H7z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M5 15v4h14v-4",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 16v3h14v-3",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
};
const TOAST_MS = 8000;
let fields = 0;

/** `h("button.primary", { onclick }, "Save")`. The properties are optional. */
export const h = /** @type {Build} */ (
  (selector, first, ...rest) => {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElement(tag);
    if (classes.length) element.className = classes.join(" ");
    if (first?.constructor === Object) return fill(Object.assign(element, first), rest);
    return fill(element, /** @type {Child} */ (first), rest);
  }
);

/** @type {(child: Child) => (Node | string)[]} */
const flat = (child) => (Array.isArray(child) ? child.flatMap(flat) : child ? [child] : []);

// Replace an element's children. Lists are flattened, and what is false or empty is left out.
/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...flat(children));
  return element;
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon ${name}-icon`);
  svg.ariaHidden = "true";
  path.setAttribute("d", ICONS[name]);
  return fill(svg, path);
}

/** Run some work, and show its failure. @template T @param {() => T | Promise<T>} work */
export async function attempt(work) {
  try {
    return await work();
  } catch (error) {
    toast(explain(error), "bad");
  }
}

// A button that ignores presses while its work runs, yet keeps the keyboard's focus.
/** @param {string} kind @param {Child} label @param {Work} work */
export function button(kind, label, work, properties = {}) {
  const element = h(`button.${kind}`, { type: "button", ...properties }, label);
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await attempt(work);
    element.ariaBusy = null;
  };
  return element;
}

/** @param {string} message @param {Tone} tone */
export function toast(message, tone = "good") {
  const element = h(`div.toast.${tone}`, message);
  document.querySelector(".toasts")?.append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/** @param {string} label @param {Element} input @param {Child} [hint] */
export function field(label, input, hint) {
  input.id = `field-${++fields}`;
  return h("div.field", h("label", { htmlFor: input.id }, label), input, hint && h("small", hint));
}

/** @param {string} title @param {string} lead @param {Child[]} actions */
export const heading = (title, lead, ...actions) =>
  h("header.heading", h("div", h("h1", { tabIndex: -1 }, title), h("p", lead)), h("div.actions", actions));

/** @param {keyof typeof ICONS} name @param {string} title @param {Child[]} more */
export const empty = (name, title, ...more) => h("div.empty", icon(name), h("h2", title), more);

/** @param {Tone} tone @param {Child[]} content */
export const notice = (tone, ...content) => h(`div.notice.${tone}`, content);

/** @param {unknown} error */
export const problem = (error) => h("div", { role: "alert" }, notice("bad", explain(error)));

// A modal form. It stays open to show a failure of `work`, and resolves to its result or null.
/** @template T @param {Dialog<T>} options @returns {Promise<T | null>} */
export function dialog({ title, content, action, danger = false, work }) {
  return new Promise((resolve) => {
    const alert = h("div", { role: "alert" });
    const submit = h(danger ? "button.danger" : "button.primary", action);
    const cancel = button("", "Cancel", () => element.close(), { autofocus: danger });
    /** @param {Event} event */
    const onsubmit = async (event) => {
      event.preventDefault();
      if (submit.ariaBusy) return;
      submit.ariaBusy = "true";
      try {
        resolve(await work());
        element.close();
      } catch (error) {
        fill(alert, notice("bad", explain(error)));
      }
      submit.ariaBusy = null;
    };
    const onclose = () => {
      element.remove();
      resolve(null);
    };
    const element = h(
      "dialog",
      { ariaLabel: title, onclose },
      h("form", { onsubmit }, h("h2", title), content, alert, h("div.actions", cancel, submit)),
    );
    document.body.append(element);
    element.showModal();
  });
}
