// Talks to `leakhound ui`. Addresses are relative, so each has the token.

/**
 * @typedef {object} Job
 * @property {number} number
 * @property {string} line
 * @property {"running" | "cancelling" | "cancelled" | "done" | "failed"} status
 * @property {string} log
 * @property {string | null} output
 * @property {string | null} run
 *
 * @typedef {{ pid: number, hasEnded: boolean, charts: object[] }} Watch
 * @typedef {{ jobs: Record<string, Job>, watch: Watch | null }} Status
 * @typedef {Record<"scripts" | "features" | "pools" | "models", string[]> & { root: string }} Files
 */

/**
 * With a body, it posts. A refusal is thrown with the server's words.
 * @template Answer
 * @param {string} address
 * @param {unknown} [body]
 * @returns {Promise<Answer>}
 */
export async function ask(address, body) {
  const posting = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  };
  const response = await fetch(address, body === undefined ? {} : posting);
  if (response.status === 413) throw new Error("the limit is 2 MiB");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
