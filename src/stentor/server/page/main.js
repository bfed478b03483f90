// The frame: signing in, and moving between the views. A view keeps its state while it is hidden.
import { ask, session, useToken } from "./api.js";
import { attempt, field, h, icon, notice } from "./dom.js";
import { stop } from "./player.js";
import compare from "./views/compare.js";
import enrol from "./views/enrol.js";
import live from "./views/live.js";
import people from "./views/people.js";
import recordings from "./views/recordings.js";
import { explain } from "./words.js";

const VIEWS = { live, enrol, recordings, people, compare };
const NAMES = /** @type {(keyof typeof VIEWS)[]} */ (Object.keys(VIEWS));
const [main] = document.getElementsByTagName("main");
const [nav] = document.getElementsByTagName("nav");
const opened = new Map();
/** @type {View | undefined} */
let current;

function show() {
  const [wanted, argument = ""] = location.hash.slice(1).split("/");
  const name = NAMES.find((each) => each === wanted) ?? "live";
  if (!opened.has(name)) opened.set(name, VIEWS[name].open());
  const first = !current;
  current?.leave?.();
  stop();
  current = /** @type {View} */ (opened.get(name));
  main.replaceChildren(current.element);
  document.title = `${VIEWS[name].title} · Stentor`;
  for (const link of nav.querySelectorAll("a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  if (!first) main.querySelector("h1")?.focus();
  attempt(() => current?.enter?.(decodeURIComponent(argument)));
}

function askForToken(problem = "") {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    useToken(input.value.trim());
    start();
  };
  main.replaceChildren(
    h(
      "form.card.sign-in",
      { onsubmit },
      h("h1", "Sign in"),
      h("p.muted", "Open the address that Stentor printed when it started, or enter its token."),
      problem && notice("bad", problem),
      field("Token", input),
      h("button.primary", "Sign in"),
    ),
  );
  input.focus();
}

/** Take the token out of the address, so that it is not left on the screen or in a bookmark. */
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return false;
  useToken(token);
  history.replaceState(null, "", location.pathname);
  return true;
}

async function start() {
  if (!session.token) return askForToken();
  try {
    session.about = await ask("GET about");
  } catch (error) {
    return askForToken(explain(error));
  }
  const { version, model } = session.about;
  document.querySelector(".about")?.replaceChildren(`Version ${version}\nModel: ${model}`);
  nav.replaceChildren(...NAMES.map((name) => h("a", { href: `#${name}` }, icon(name), VIEWS[name].title)));
  show();
}

addEventListener("hashchange", () => {
  if (takeToken()) location.reload();
  else if (session.about.version) show();
});
// The service has started again, with another token.
addEventListener("signed-out", () => session.about.version && location.reload());
// A file that misses its drop zone would replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
takeToken();
start();
