// The token stays in this tab: it survives a reload, and is good until the daemon ends.
const tokenKey = "mavgate.token";

/** The daemon's answer when it will not do what was asked. Any other error means that it did not answer. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const signedIn = () => sessionStorage.getItem(tokenKey) !== null;

/** Trades the ticket in the link, if there is one, for a session token. */
export async function signIn(): Promise<void> {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket === null) return;
  history.replaceState(null, "", location.pathname);
  const response = await checked(fetch("/login", { method: "POST", body: JSON.stringify({ ticket }) }));
  sessionStorage.setItem(tokenKey, ((await response.json()) as { token: string }).token);
}

async function checked(pending: Promise<Response>): Promise<Response> {
  const response = await pending;
  if (response.ok) return response;
  const problem = await parse<{ error?: string }>(response).catch(() => undefined);
  throw new Refusal(problem?.error ?? `the daemon answered ${response.status}`, response.status);
}

/** Characters that turn text round are made visible, so that nobody's words can pass for others. */
async function parse<T>(response: Response): Promise<T> {
  return JSON.parse((await response.text()).replace(/\p{Bidi_Control}/gu, "\ufffd")) as T;
}

function send(path: string, init: RequestInit): Promise<Response> {
  return checked(fetch(`/api/v1${path}`, { ...init, headers: { Authorization: `Bearer ${sessionStorage.getItem(tokenKey)}` } }));
}

export const get = async <T>(path: string, signal?: AbortSignal) => parse<T>(await send(path, { signal }));

export const getFile = async (path: string, signal?: AbortSignal) => (await send(path, { signal })).blob();

export const post = async <T>(path: string, body: object, signal?: AbortSignal) =>
  parse<T>(await send(path, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body), priority: "high", signal }));

export const explain = (error: unknown) => (error instanceof Refusal ? error.message : "the daemon did not answer");
