// The machine's JVMs, whether the chosen one serves the address, and its live trace.

import {
  attempt,
  button,
  code,
  empty,
  field,
  part,
  parts,
  redraw,
  span,
  table,
} from "./elements.js";
import { fill } from "./forms.js";
import { ask, newestOnly } from "./server.js";

/** @typedef {{ pid: number, name: string, ports: number[] }} Jvm */

const view = part("[data-view=app]");
const askOfTarget = newestOnly();

/** @param {Jvm} jvm @param {number | undefined} port */
function pickButton(jvm, port) {
  const pick = async () => {
    await ask(`watch/${jvm.pid}`, {});
    // By its port, the app is still found after a restart.
    fill(field("pid"), port ? "" : String(jvm.pid));
    if (port) fill(field("url"), `http://localhost:${port}`);
  };
  return button(port ? `Use port ${port}` : "Use it (it has no port)", () => attempt(view, pick));
}

export function showJvms() {
  return attempt(view, async () => {
    /** @type {Jvm[]} */
    const jvms = await ask("jvms");
    // One with no port is seldom a web app.
    jvms.sort((a, b) => Math.sign(b.ports.length) - Math.sign(a.ports.length));
    const row = (/** @type {Jvm} */ jvm) => {
      const ports = jvm.ports.length ? jvm.ports : [undefined];
      const buttons = ports.flatMap((port) => [pickButton(jvm, port), " "]);
      return [code(jvm.name), String(jvm.pid), span(...buttons)];
    };
    redraw(part("#jvms"), jvms, () => [
      jvms.length
        ? table(["Program", "JVM", ""], jvms.map(row))
        : empty("No JVM of yours is running. Start your app, and look again."),
    ]);
  });
}

export async function showFit() {
  /** @type {{ fit?: string, warning?: string } | null} */
  const answer = await askOfTarget("target", { url: field("url").value, pid: field("pid").value });
  if (!answer) return;
  part("#fit").className = answer.warning ? "callout" : "";
  redraw(part("#fit"), answer, () => [answer.warning ?? answer.fit]);
}

/** @param {import("./server.js").Watch | null} watch */
export function showTrace(watch) {
  part("#trace").hidden = !watch;
  if (!watch) return;
  const state = watch.hasEnded ? " has ended" : ", live";
  part("#trace h2").textContent = `JVM ${watch.pid} (${watch.name})${state}`;
  parts("#trace line-chart").forEach(
    (chart, index) => (chart.dataset.chart = JSON.stringify(watch.charts[index])),
  );
}

part("#find-jvms").addEventListener("click", () => Promise.all([showJvms(), showFit()]));
part("#target").addEventListener("input", showFit);
