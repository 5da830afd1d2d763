// The connection to the proxy. Once it breaks, any user may have taken the port. So no token is sent again
// until the other end proves that it knows the key, which is kept only in memory: a page that a stranger
// serves at this address could read the browser's storage.

/** @typedef {{name: string, id: string, data: string}} ServerEvent */

const GIVE_UP_MILLISECONDS = 30000;
const SECRET_BYTES = 24;

const UNREACHABLE = "The proxy cannot be reached. This page reconnects when the tunnel is back, or a scheduler command starts the proxy.";
const NEEDS_TOKEN = "This page needs a token. Run “qshield dashboard” and open the address that it prints.";
const STRANGER = "What answers on this port is not the dashboard that this page was opened on. Run “qshield dashboard” and open the address that it prints.";

/** Its message is fit to show. */
class Refusal extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {Uint8Array} bytes @returns {string} */
const hexadecimal = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** As secret_derive() in the proxy. @param {string} key @param {string} message @returns {Promise<string>} */
async function derive(key, message) {
  const encoder = new TextEncoder();
  const usable = await crypto.subtle.importKey("raw", encoder.encode(key), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return hexadecimal(new Uint8Array(await crypto.subtle.sign("HMAC", usable, encoder.encode(message)), 0, SECRET_BYTES));
}

/** EventSource cannot send a token. @param {Response} response @returns {AsyncGenerator<ServerEvent>} */
async function* eventsOf(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done; ) {
    const blocks = (rest + part.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const fields = new Map(block.split("\n").map((line) => [line.split(":", 1)[0], line.slice(line.indexOf(":") + 2)]));
      yield { name: fields.get("event") ?? "", id: fields.get("id") ?? "", data: fields.get("data") ?? "" };
    }
  }
}

class Link {
  token = sessionStorage.getItem("token") ?? "";
  key = "";
  isTrusted = true;
  isService = false; // the site service has no key, logs, chart or refresh
  requests = new AbortController();

  /** Ends the requests that used the token before. @param {string} token @returns {void} */
  trust(token) {
    this.requests.abort();
    this.requests = new AbortController();
    this.token = token;
    this.isTrusted = true;
    sessionStorage.setItem("token", token);
  }

  /** Over TLS the certificate vouches for the other end. @returns {void} */
  distrust() {
    this.requests.abort();
    this.isTrusted = false;
    if (location.protocol !== "https:") sessionStorage.removeItem("token");
  }

  /** @returns {Promise<void>} */
  async regainTrust() {
    if (location.protocol === "https:") return this.trust(this.token);
    if (!this.key) throw new Refusal(401, NEEDS_TOKEN);
    const challenge = hexadecimal(crypto.getRandomValues(new Uint8Array(SECRET_BYTES)));
    const response = await fetch(`page/proof/${challenge}`, { signal: AbortSignal.timeout(GIVE_UP_MILLISECONDS) });
    const { nonce, proof } = await response.json().catch(() => ({}));
    if (proof !== (await derive(this.key, `proof ${nonce} ${challenge}`))) throw new Refusal(401, STRANGER);
    this.trust(await derive(this.key, `token ${nonce}`));
  }

  /** @returns {Promise<void>} */
  async connect() {
    if (!this.isTrusted) await this.regainTrust();
    this.key = await this.json("page/key").then(
      (answer) => answer.key,
      (error) => (error.status === 404 ? "" : Promise.reject(error)),
    );
    this.isService = !this.key;
  }

  /** @param {string} path @param {string} [method] @param {Record<string, string>} [headers] @returns {Promise<Response>} */
  async ask(path, method = "GET", headers = {}) {
    const { signal } = this.requests; // aborted while there is no trust, and then nothing is sent
    const response = await fetch(path, { method, signal, headers: { ...headers, Authorization: `Bearer ${this.token}` } })
      .catch((error) => {
        if (!signal.aborted) this.distrust();
        throw error;
      });
    if (response.ok) return response;
    throw new Refusal(response.status, response.status === 401 ? NEEDS_TOKEN : (await response.json()).detail);
  }

  /** @param {string} path @returns {Promise<any>} */
  async json(path) {
    return (await this.ask(path)).json();
  }
}

const link = new Link();
