// Talking to the service. Addresses are relative, so the page works under a proxy's prefix too.
import { Refused } from "./words.js";

/** `about` is empty until the token is accepted. */
export const session = { token: sessionStorage.getItem("token") ?? "", about: /** @type {Schema<"About">} */ ({}) };

const POLL_MS = 400;

/** @param {string} token */
export function useToken(token) {
  session.token = token;
  sessionStorage.setItem("token", token);
}

// A multipart body. A list repeats its field, and an empty value is left out.
/** @param {Required<Given>["form"]} fields */
function multipart(fields) {
  const body = new FormData();
  let size = 0;
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      if ((value ?? "") === "") continue;
      body.append(name, value instanceof File ? value : String(value));
      if (value instanceof File) size += value.size;
    }
  }
  const limit = session.about.upload_bytes;
  const error = `an upload is limited to ${limit / 2 ** 20} MB`;
  if (size > limit) throw refused({ error, code: "too-large", fields: {} }, { form: fields });
  return body;
}

// A failure that names no file is of the one that was sent.
/** @param {Failure} failure @param {Given} given */
const refused = (failure, { form }) =>
  new Refused({ ...failure, file: failure.file ?? (form?.audio instanceof File ? form.audio.name : null) });

/** @param {string} route @param {Given & Record<string, unknown>} given */
async function send(route, given = {}) {
  const [method, template] = route.split(" ");
  const path = template.replace(/{(\w+)}/g, (_, part) => encodeURIComponent(`${given[part]}`));
  const headers = new Headers({ Authorization: `Bearer ${session.token}` });
  if (given.json) headers.set("Content-Type", "application/json");
  const body = given.form ? multipart(given.form) : JSON.stringify(given.json);
  const response = await fetch(`v1/${path}`, { method, headers, body }).catch(() => {
    throw new Error("Stentor does not answer. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  const error = `the service answered with status ${response.status}`; // a proxy gives no code
  throw refused({ error, code: "failed", fields: {}, ...(await response.json().catch(() => {})) }, given);
}

/** `request("PATCH speakers/{name}", { name, json })` gives the response, and `ask` its JSON. */
export const request = /** @type {Call} */ (send);
/** @type {Ask} */
export const ask = async (route, ...given) => (await request(route, ...given)).json();

/** Start a job and wait for its end. `watch` is given its status at each look. @type {RunJob} */
export const runJob = async (route, asked, watch) => {
  const given = /** @type {Given} */ (asked);
  /** @type {Job} */
  let job = await (await send(route, given)).json();
  while (job.state === "queued" || job.state === "running") {
    watch(job);
    await new Promise((wake) => setTimeout(wake, POLL_MS));
    job = await ask("GET jobs/{id}", { id: job.id }).catch((error) => {
      throw error.failure?.code === "not-found" ? new Error("It was cancelled.") : error;
    });
  }
  const { error, code, fields } = job;
  if (code) throw refused({ error: error ?? "", code, fields }, given);
  return /** @type {Finished<typeof route>} */ (job);
};

/** @param {string} path */
export function socket(path) {
  const address = new URL(`v1/${path}`, location.href.split("#")[0]);
  address.protocol = address.protocol.replace("http", "ws");
  const token = btoa(session.token).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new WebSocket(address, ["stentor", `bearer.${token}`]);
}

/** @param {Response} response @param {string} name */
export async function save(response, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
