// Talking to the service. Addresses are relative, so the page works under a proxy's prefix too.
export const session = { token: sessionStorage.getItem("token"), about: null };

const POLL_MS = 400;

export function useToken(token) {
  session.token = token;
  sessionStorage.setItem("token", token);
}

export const speakerPath = (name) => `speakers/${encodeURIComponent(name)}`;

/** Returns the response. A failure is thrown with the service's cause, and its `status`. */
export async function request(method, path, body) {
  const headers = { Authorization: `Bearer ${session.token}` };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`v1/${path}`, { method, headers, body }).catch(() => {
    throw new Error("Stentor does not answer. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  const { error } = await response.json().catch(() => ({ error: `error ${response.status}` }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const get = async (path) => (await request("GET", path)).json();
export const post = async (path, body) => (await request("POST", path, body)).json();
export const bytes = async (path) => (await request("GET", path)).arrayBuffer();

/** A multipart body. A list repeats its field, and an empty value is left out. */
export function form(fields) {
  const body = new FormData();
  let size = 0;
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat().filter(Boolean)) {
      body.append(name, value);
      size += value.size ?? 0;
    }
  }
  const limit = session.about.upload_bytes;
  if (size > limit) throw new Error(`An upload is limited to ${limit / 2 ** 20} MB.`);
  return body;
}

/** Start a job and wait for its end. `watch` is given its status at each look. */
export async function runJob(path, body, watch) {
  let job = await post(path, body);
  while (job.state === "queued" || job.state === "running") {
    watch(job);
    await new Promise((wake) => setTimeout(wake, POLL_MS));
    job = await get(`jobs/${job.id}`).catch((error) => {
      throw error.status === 404 ? new Error("It was cancelled.") : error;
    });
  }
  if (job.state === "failed") throw new Error(job.error);
  return job;
}

export function socket(path) {
  const address = new URL(`v1/${path}`, location.href.split("#")[0]);
  address.protocol = address.protocol.replace("http", "ws");
  const token = btoa(session.token).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new WebSocket(address, ["stentor", `bearer.${token}`]);
}

export async function save(response, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
