// Copies the user's files into the workspace, and says where each can be used.

import { element, field, part } from "./elements.js";
import { choose, showFiles } from "./pickers.js";
import { writeOrAsk } from "./questions.js";
import { ask } from "./server.js";

/** The server's limit. It may close the connection before the browser has read its refusal. */
const MOST_BYTES = 64 * 1024 * 1024;
/** @type {[import("./pickers.js").Kind, string][]} */
const USES = [
  ["scripts", "It is chosen for the next hunt."],
  ["recordings", "It is chosen for the next hunt."],
  ["specs", "To test it, name it under “OpenAPI spec” in the view Hunt."],
  ["pools", "To use its values, name it under “Data pool”."],
  ["features", "The view Ranking shows it."],
  ["models", "You can pick it under “Model”."],
];

/** Gives what became of it. @param {File} file */
async function add(file) {
  if (file.size > MOST_BYTES)
    throw new Error(
      `${file.name} has more than 64 MiB; copy it into the workspace's folder yourself.`,
    );
  /** @type {string | null} */
  const path = await writeOrAsk(part("#adding"), ({ replaces, name = file.name }) =>
    ask(`files/${encodeURIComponent(name)}`, file, replaces ? "PUT" : "POST"),
  );
  if (!path) return `${file.name} was not added.`;
  const files = await showFiles();
  await choose([path], true);
  const [, use] = USES.find(([kind]) => files[kind].includes(path)) ?? [];
  return `${path} is in the workspace. ${use ?? "It tests nothing by itself, but a script may use it."}`;
}

field("upload").addEventListener("change", async () => {
  const files = [...(field("upload").files ?? [])];
  field("upload").value = "";
  part("#added").replaceChildren();
  // One file that is refused does not keep the others out.
  for (const file of files) {
    const told = await add(file).then(
      (text) => element("li", {}, text),
      (/** @type {Error} */ error) => element("li", { className: "problem" }, error.message),
    );
    part("#added").append(told);
  }
});
