// Talks to `leakhound ui`. Addresses are relative, so each has the token.

/**
 * @typedef {object} Job
 * @property {number} number
 * @property {string} title
 * @property {string} line
 * @property {"running" | "cancelling" | "cancelled" | "done" | "failed"} status
 * @property {string[]} files
 * @property {number | null} seconds While it is at work.
 * @property {string} log
 * @property {string | null} error
 * @property {string[]} warnings
 * @property {string | null} output
 * @property {string | null} run
 * @property {unknown} document What a command that makes no run has printed.
 *
 * @typedef {object} RunRow
 * @property {string} name
 * @property {string} line
 * @property {string} headline
 * @property {string | null} command
 * @property {string | null} url
 * @property {number} exitCode
 * @property {string | null} startedAt
 * @property {number | null} seconds
 * @property {"running" | "cancelled" | "killed" | "done" | "failed"} state
 * @property {string[]} sources
 *
 * @typedef {Record<string, Job | undefined>} Jobs By command.
 * @typedef {{ pid: number, name: string, hasEnded: boolean, charts: object[] }} Watch
 * @typedef {{ question: string, mayReplace: boolean, freeName: string | null }} Choices
 */

/** The server has written nothing, and waits for the user to choose. */
export class Conflict extends Error {
  /** @param {Choices} choices */
  constructor(choices) {
    super(choices.question);
    this.choices = choices;
  }
}

/**
 * With a body, it posts. A refusal is thrown with the server's words.
 * @template Answer
 * @param {string} address
 * @param {unknown} [body]
 * @returns {Promise<Answer>}
 */
export async function ask(address, body, method = "POST") {
  const sending = {
    method,
    headers: { "Content-Type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  };
  const response = await fetch(address, body === undefined ? {} : sending);
  if (response.status === 409) throw new Conflict(await response.json());
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Gives a function like `ask`, whose answer is null if it has been asked again meanwhile. */
export function newestOnly() {
  let askings = 0;
  /** @template Answer @param {string} address @param {unknown} [body] @returns {Promise<Answer | null>} */
  return async (address, body) => {
    const own = ++askings;
    try {
      /** @type {Answer} */
      const answer = await ask(address, body);
      return own === askings ? answer : null;
    } catch (error) {
      if (own === askings) throw error;
      return null;
    }
  };
}

/** @param {Job | undefined} job */
export const isAtWork = (job) => job?.status === "running" || job?.status === "cancelling";

/** @param {string} run */
export const reportOf = (run) => `runs/${encodeURIComponent(run)}`;
