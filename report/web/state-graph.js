// <state-graph>: a list of states beside their graph. The list does all by keyboard.

/**
 * @typedef {object} Transition
 * @property {number} from
 * @property {number} to
 * @property {string} action
 * @property {boolean} isWay Whether it is on a shortest way to its state.
 * @property {[string, string][]} leaks Fingerprints with their headlines.
 * @property {number[]} faults
 */

/** @typedef {{ state: number, column: number, row: number }} Cell */

{
  /** The room for one state with its name, in pixels. */
  const CELL = { width: 215, height: 150 };
  /** Below this zoom a state's name is hard to read. */
  const LEGIBLE = 0.7;

  /**
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
   * @param {(Node | string)[]} children
   * @returns {HTMLElementTagNameMap[Tag]}
   */
  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  /** @param {Transition} own */
  const markOf = (own) => (own.leaks.length ? "leak" : own.faults.length ? "fault" : "");

  /**
   * Depth first, with a column for each depth and a row for each branch.
   * @param {number[]} states
   * @param {[number, number][]} ways
   */
  const asTree = (states, ways) => {
    const onward = Map.groupBy(ways, ([from]) => from);
    /** @type {Map<number, Cell>} */
    const cells = new Map();
    const waiting = states.map((state) => ({ state, column: 0 })).reverse();
    let last = { column: Infinity, row: -1 };
    for (let next; (next = waiting.pop()); ) {
      const { state, column } = next;
      if (cells.has(state)) continue;
      last = { column, row: column > last.column ? last.row : last.row + 1 };
      cells.set(state, { state, ...last });
      const further = (onward.get(state) ?? []).map(([, to]) => ({ state: to, column: column + 1 }));
      waiting.push(...further.reverse());
    }
    return [...cells.values()];
  };

  class StateGraph extends HTMLElement {
    /** @type {Transition[]} */
    #transitions = JSON.parse(this.#part("script").textContent ?? "");
    #buttons = /** @type {HTMLButtonElement[]} */ ([...this.querySelectorAll("[data-state]")]);
    /** @type {cytoscape.Core | undefined} */
    #graph;

    connectedCallback() {
      for (const mark of ["leak", "fault"]) {
        const marked = this.#transitions.filter(
          (own) => (mark === "leak" ? own.leaks : own.faults).length,
        );
        for (const state of new Set(marked.map((own) => own.from))) {
          this.#buttons[state].append(element("span", { className: `badge ${mark}` }, mark));
        }
      }
      this.#buttons.forEach((button, state) =>
        button.addEventListener("click", () => this.#show(state)),
      );
      this.#part("[data-all]").addEventListener("click", () => this.#show(undefined));
      for (const button of this.querySelectorAll("[data-zoom]")) {
        button.addEventListener("click", () =>
          this.#zoom(Number(button.getAttribute("data-zoom"))),
        );
      }
      const search = /** @type {HTMLInputElement} */ (this.#part("input"));
      search.addEventListener("input", () => this.#filter(search.value.trim().toLowerCase()));
      new IntersectionObserver((entries) => {
        if (!this.#graph && entries.some((entry) => entry.isIntersecting)) this.#show(undefined);
      }).observe(this);
      matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
        this.#graph?.style(this.#style()),
      );
    }

    /** @param {string} selector */
    #part(selector) {
      return /** @type {HTMLElement} */ (this.querySelector(selector));
    }

    /** @param {number} state */
    #name(state) {
      const [title, path] = ["b", "code"].map(
        (tag) => this.#buttons[state].querySelector(tag)?.textContent,
      );
      return `${title?.slice(0, 24)}\n${path?.slice(0, 24)}`.trim();
    }

    /** @param {string} wanted */
    #filter(wanted) {
      for (const button of this.#buttons) {
        const row = /** @type {HTMLElement} */ (button.parentElement);
        row.hidden = !button.textContent?.toLowerCase().includes(wanted);
      }
    }

    /** @param {number} factor */
    #zoom(factor) {
      const graph = this.#graph;
      const renderedPosition = { x: (graph?.width() ?? 0) / 2, y: (graph?.height() ?? 0) / 2 };
      graph?.zoom({ level: graph.zoom() * factor, renderedPosition });
    }

    /** Draws one state with its neighbours, or all. @param {number | undefined} chosen */
    #show(chosen) {
      const isShown = (/** @type {Transition} */ own) =>
        chosen === undefined ? own.isWay || markOf(own) : own.from === chosen || own.to === chosen;
      const shown = this.#transitions.filter(isShown);
      const states =
        chosen === undefined
          ? [...this.#buttons.keys()]
          : [...new Set([chosen, ...shown.flatMap((own) => [own.from, own.to])])];
      // A state's border tells what its own loops would, and the table lists them.
      const between = shown.filter((own) => own.from !== own.to);
      const edges = new Map(between.map((own) => [`${own.from} ${own.to} ${markOf(own)}`, own]));
      const graph = (this.#graph ??= this.#start());
      graph.elements().remove();
      graph.add([
        ...states.map((state) => ({
          data: {
            id: String(state),
            name: this.#name(state),
            picture: this.#buttons[state].querySelector("img")?.src,
          },
          classes:
            state === chosen
              ? "chosen"
              : (this.#buttons[state].querySelector(".badge")?.textContent ?? ""),
        })),
        ...[...edges].map(([id, own]) => ({
          data: { id, source: String(own.from), target: String(own.to), isWay: own.isWay },
          classes: markOf(own),
        })),
      ]);
      this.#arrange(graph, states, shown, chosen);
      this.#buttons.forEach(
        (button, state) => (button.ariaCurrent = state === chosen ? "true" : null),
      );
      this.#part(".transitions").replaceChildren(
        ...(chosen === undefined ? [] : [this.#table(shown)]),
      );
      this.dataset.drawn = String(states.length);
    }

    /**
     * A tree shows the ways best. One that would be too small to read is packed into a grid.
     * @param {cytoscape.Core} graph
     * @param {number[]} states
     * @param {Transition[]} shown
     * @param {number | undefined} chosen
     */
    #arrange(graph, states, shown, chosen) {
      /** @type {[number, number][]} */
      const ways = shown
        .filter((own) => chosen !== undefined || own.isWay)
        .map(({ from, to }) => (to === chosen ? [to, from] : [from, to]));
      const tree = asTree(states, ways);
      const zoomFor = (/** @type {Cell[]} */ cells) =>
        Math.min(
          graph.width() / CELL.width / (1 + Math.max(...cells.map((own) => own.column))),
          graph.height() / CELL.height / (1 + Math.max(...cells.map((own) => own.row))),
        );
      const turned = tree.map(({ state, column, row }) => ({ state, column: row, row: column }));
      const shape = (graph.width() / CELL.width / graph.height()) * CELL.height;
      const columns = Math.max(1, Math.round(Math.sqrt(tree.length * shape)));
      const grid = tree.map(({ state }, at) => {
        const [row, place] = [Math.floor(at / columns), at % columns];
        // Every other row runs back, so that neighbours in the tree stay neighbours.
        return { state, row, column: row % 2 ? columns - 1 - place : place };
      });
      const cells = [tree, turned].find((own) => zoomFor(own) >= LEGIBLE) ?? grid;
      for (const { state, column, row } of cells) {
        graph.$id(String(state)).position({ x: column * CELL.width, y: row * CELL.height });
      }
      graph.edges().toggleClass("packed", cells === grid);
      graph.fit(undefined, 20);
      if (graph.zoom() > 1) graph.zoom(1).center();
    }

    #start() {
      const graph = cytoscape({
        container: this.#part(".canvas"),
        style: this.#style(),
        maxZoom: 2,
        // The wheel belongs to the page.
        userZoomingEnabled: false,
        boxSelectionEnabled: false,
        autounselectify: true,
      });
      graph.on("tap", "node", (event) => this.#show(Number(event.target.id())));
      return graph;
    }

    /** @returns {cytoscape.StylesheetJson} */
    #style() {
      const colour = (/** @type {string} */ name) => getComputedStyle(this).getPropertyValue(name);
      const line = (/** @type {string} */ name) => ({
        "line-color": colour(name),
        "target-arrow-color": colour(name),
      });
      return [
        {
          selector: "node",
          style: {
            shape: "rectangle",
            width: 140,
            height: 78,
            label: "data(name)",
            color: colour("--ink"),
            "background-color": colour("--well"),
            "border-width": 1,
            "border-color": colour("--dim"),
            "font-size": 14,
            "min-zoomed-font-size": 5,
            "text-valign": "bottom",
            "text-wrap": "wrap",
            "text-margin-y": 3,
            "text-background-color": colour("--card"),
            "text-background-opacity": 0.85,
          },
        },
        {
          selector: "node[?picture]",
          style: { "background-image": "data(picture)", "background-fit": "cover" },
        },
        { selector: "node.fault", style: { "border-width": 6, "border-color": colour("--fault") } },
        { selector: "node.leak", style: { "border-width": 6, "border-color": colour("--bad") } },
        { selector: ".chosen", style: { "border-width": 4, "border-color": colour("--link") } },
        {
          selector: "edge",
          style: {
            ...line("--dim"),
            width: 1.5,
            "curve-style": "bezier",
            "target-arrow-shape": "triangle",
          },
        },
        // Bent, an arrow does not hide behind the states that it passes.
        { selector: "edge.packed", style: { "curve-style": "unbundled-bezier", opacity: 0.6 } },
        { selector: "edge.fault", style: { ...line("--fault"), width: 3, "line-style": "dashed" } },
        { selector: "edge.leak", style: { ...line("--bad"), width: 3 } },
      ];
    }

    /** @param {Transition[]} transitions */
    #table(transitions) {
      const state = (/** @type {number} */ id) => {
        const onclick = () => {
          this.#show(id);
          this.#buttons[id].focus();
        };
        return element("td", {}, element("button", { onclick }, this.#name(id)));
      };
      const row = (/** @type {Transition} */ own) => {
        const leaks = own.leaks.map(([id, name]) =>
          element("a", { className: "badge leak", href: `#finding-${id}`, title: name }, "leak"),
        );
        const faults = own.faults.map((id) =>
          element("a", { className: "badge fault", href: `#fault-${id}` }, "fault"),
        );
        return element(
          "tr",
          {},
          state(own.from),
          element("td", {}, `${own.action} `, ...leaks, ...faults),
          state(own.to),
        );
      };
      const marked = transitions.toSorted((a, b) => markOf(b).localeCompare(markOf(a)));
      const header = ["From", "Action", "To"].map((name) => element("th", {}, name));
      return element(
        "table",
        {},
        element("thead", {}, element("tr", {}, ...header)),
        element("tbody", {}, ...marked.map(row)),
      );
    }
  }

  customElements.define("state-graph", StateGraph);
}
