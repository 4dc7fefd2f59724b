// Past runs, and their reports.

import { attempt, code, element, empty, part, table } from "./elements.js";
import { offer } from "./forms.js";
import { ask } from "./server.js";

/** @typedef {Record<"name" | "path" | "line" | "headline", string> & { command: string?, url: string?, exitCode: number }} Run */

const TONES = ["good", "bad", "bad", "open"];
const choice = /** @type {HTMLSelectElement} */ (part("#baseline"));

export function showRuns() {
  return attempt(part("[data-view=runs]"), async () => {
    /** @type {Run[]} */
    const runs = await ask("runs");
    offer(
      choice,
      runs.map((run) => run.name),
      "nothing",
    );
    const baseline = runs.find((run) => run.name === choice.value);
    const row = (/** @type {Run} */ run) => {
      const since = baseline === run ? undefined : baseline;
      const href = `runs/${encodeURIComponent(run.name)}${since ? `/since/${encodeURIComponent(since.name)}` : ""}`;
      const line = run.line + (since ? since.line.replace("leakhound report", " --baseline") : "");
      return [
        element("a", { href, className: TONES[run.exitCode] }, run.headline),
        run.command ?? "",
        run.url ?? "",
        code(line),
      ];
    };
    const none = empty("There is no run yet. Each hunt, profile and exploration leaves one.");
    part("#run-list").replaceChildren(
      runs.length
        ? table(["Result", "Command", "App", "The same from a shell"], runs.map(row))
        : none,
    );
  });
}

choice.addEventListener("change", showRuns);
