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

{
  /** More states than this are packed into a grid, since their rings would be mostly empty. */
  const MOST_IN_RINGS = 30;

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
      return `${title?.slice(0, 26)}\n${path?.slice(0, 26)}`.trim();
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
      const edges = new Map(shown.map((own) => [`${own.from} ${own.to} ${markOf(own)}`, own]));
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
      this.#arrange(graph, chosen);
      this.#buttons.forEach(
        (button, state) => (button.ariaCurrent = state === chosen ? "true" : null),
      );
      this.#part(".transitions").replaceChildren(
        ...(chosen === undefined ? [] : [this.#table(shown)]),
      );
      this.dataset.drawn = String(states.length);
    }

    /** @param {cytoscape.Core} graph @param {number | undefined} chosen */
    #arrange(graph, chosen) {
      const ways = graph.nodes().union(chosen === undefined ? "edge[?isWay]" : "edge");
      const roots =
        chosen === undefined
          ? ways.nodes().filter((node) => node.incomers("[?isWay]").empty())
          : ways.filter(".chosen");
      const search = { roots, directed: chosen === undefined };
      const common = { nodeDimensionsIncludeLabels: true, avoidOverlap: true };
      /** @type {Map<cytoscape.NodeSingular, number>} */
      const places = new Map();
      const placeOf = (/** @type {cytoscape.NodeSingular} */ node) => places.get(node) ?? 0;
      if (ways.nodes().length <= MOST_IN_RINGS) {
        ways.bfs({
          ...search,
          visit: (node, _edge, _from, _index, depth) => void places.set(node, depth),
        });
        ways
          .layout({
            ...common,
            name: "concentric",
            concentric: (node) => -placeOf(graph.$id(node.id())),
            levelWidth: () => 1,
            minNodeSpacing: 20,
          })
          .run();
      } else {
        graph.edges().addClass("faint");
        // Depth first, each branch stays together.
        ways.dfs({ ...search, visit: (node, _edge, _from, index) => void places.set(node, index) });
        ways
          .layout({
            ...common,
            name: "grid",
            avoidOverlapPadding: 40,
            sort: (a, b) =>
              placeOf(/** @type {cytoscape.NodeSingular} */ (a)) -
              placeOf(/** @type {cytoscape.NodeSingular} */ (b)),
          })
          .run();
      }
      graph.fit(undefined, 20);
    }

    #start() {
      const graph = cytoscape({
        container: this.#part(".canvas"),
        style: this.#style(),
        maxZoom: 2,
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
            "font-size": 12,
            "min-zoomed-font-size": 5,
            "text-valign": "bottom",
            "text-wrap": "wrap",
            "text-margin-y": 3,
          },
        },
        {
          selector: "node[?picture]",
          style: { "background-image": "data(picture)", "background-fit": "cover" },
        },
        { selector: "node.fault", style: { "border-width": 6, "border-color": colour("--fault") } },
        { selector: "node.leak", style: { "border-width": 6, "border-color": colour("--bad") } },
        { selector: "edge.faint", style: { opacity: 0.25 } },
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
        { selector: ":loop", style: { "control-point-step-size": 90 } },
        { selector: "edge.fault", style: { ...line("--fault"), width: 5, "line-style": "dashed" } },
        { selector: "edge.leak", style: { ...line("--bad"), width: 5 } },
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
