// The machine's JVMs, and the live trace of one.

import { attempt, code, element, empty, field, part, parts, table } from "./elements.js";
import { fill } from "./forms.js";
import { ask } from "./server.js";

/** @typedef {{ pid: number, name: string, ports: number[] }} Jvm */

const view = part("[data-view=app]");

/** @param {Jvm} jvm @param {number | undefined} port */
function watchButton(jvm, port) {
  const pick = async () => {
    await ask(`watch/${jvm.pid}`, {});
    // By its port, the app is still found after a restart.
    fill(field("pid"), port ? "" : String(jvm.pid));
    if (port) fill(field("url"), `http://localhost:${port}`);
  };
  return element(
    "button",
    { onclick: () => attempt(view, pick) },
    port ? `Use port ${port}` : "Watch",
  );
}

export function showJvms() {
  return attempt(view, async () => {
    /** @type {Jvm[]} */
    const jvms = await ask("jvms");
    const row = (/** @type {Jvm} */ jvm) => {
      const buttons = (jvm.ports.length ? jvm.ports : [undefined]).flatMap((port) => [
        watchButton(jvm, port),
        " ",
      ]);
      return [String(jvm.pid), code(jvm.name), element("span", {}, ...buttons)];
    };
    const none = empty("No JVM of yours is running. Start your app, and look again.");
    part("#jvms").replaceChildren(
      jvms.length ? table(["Process", "Program", "Pick"], jvms.map(row)) : none,
    );
  });
}

/** @param {import("./server.js").Watch | null} watch */
export function showTrace(watch) {
  part("#trace").hidden = !watch;
  if (!watch) return;
  part("#trace h2").textContent = `JVM ${watch.pid}${watch.hasEnded ? " has ended" : ", live"}`;
  parts("#trace line-chart").forEach(
    (chart, index) => (chart.dataset.chart = JSON.stringify(watch.charts[index])),
  );
}

part("#find-jvms").addEventListener("click", showJvms);
