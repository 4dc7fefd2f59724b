// <line-chart data-chart="JSON">, which is drawn once it comes near the screen.

/**
 * @typedef {{ label: string, points: [number, number][], dashed?: boolean }} Series
 * @typedef {{ title: string, x: string, y: "bytes" | "count", series: Series[] }} Chart
 */

{
  const HEIGHT = 180;
  const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

  /** @param {number} value */
  const bytes = (value) => {
    const power = Math.min(3, Math.floor(Math.log10(Math.max(1, value)) / 3));
    return `${Number((value / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
  };

  /** @param {number} seconds */
  const clock = (seconds) => {
    const two = (/** @type {number} */ part) => String(Math.floor(part % 60)).padStart(2, "0");
    const hours = Math.floor(seconds / 3600);
    return `${hours ? `${hours}:` : ""}${two(seconds / 60)}:${two(seconds)}`;
  };

  /** @param {Series} series @returns {uPlot.AlignedData} */
  const columns = ({ points }) => [points.map(([x]) => x), points.map(([, y]) => y)];

  class LineChart extends HTMLElement {
    static observedAttributes = ["data-chart"];
    /** @type {uPlot | undefined} */
    #plot;
    #isNear = false;
    #attached = new AbortController();
    #nearing = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && this.#reveal(),
      { rootMargin: "600px" },
    );
    #resizing = new ResizeObserver(() => this.#plot?.setSize(this.#size()));

    connectedCallback() {
      const { signal } = (this.#attached = new AbortController());
      this.#nearing.observe(this);
      this.#resizing.observe(this);
      addEventListener("beforeprint", () => this.#reveal(), { signal });
      const scheme = matchMedia("(prefers-color-scheme: dark)");
      scheme.addEventListener("change", () => this.#plot?.redraw(true, true), { signal });
    }

    disconnectedCallback() {
      this.#attached.abort();
      this.#nearing.disconnect();
      this.#resizing.disconnect();
      this.#plot?.destroy();
    }

    attributeChangedCallback() {
      if (this.#isNear) this.#draw();
    }

    #reveal() {
      if (!this.#isNear) this.#draw();
      this.#isNear = true;
    }

    #size() {
      return { width: this.clientWidth, height: HEIGHT };
    }

    #draw() {
      if (!this.dataset.chart) return;
      /** @type {Chart} */
      const chart = JSON.parse(this.dataset.chart);
      const all = chart.series.filter((series) => series.points.length > 0);
      const colour = (/** @type {string} */ name) => () =>
        getComputedStyle(this).getPropertyValue(name);
      const isTime = chart.x === "time";
      const showX = isTime ? clock : compact.format;
      const exactX = isTime ? clock : new Intl.NumberFormat("en").format;
      const showY = chart.y === "bytes" ? bytes : compact.format;
      const exactY = chart.y === "bytes" ? bytes : new Intl.NumberFormat("en").format;
      // A grey that suits a dark screen and paper alike.
      const lines = { stroke: "#8884", width: 1 };
      const axis = { stroke: colour("--dim"), grid: lines, ticks: lines };
      const whole = [...Array(12).keys()].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));
      /** @type {uPlot.Options} */
      const options = {
        ...this.#size(),
        title: chart.title,
        scales: { x: { time: false }, y: { range: (_, __, most) => [0, (most || 1) * 1.12] } },
        axes: [
          {
            ...axis,
            size: 30,
            ...(isTime ? {} : { label: chart.x, labelSize: 16, labelFont: "12px system-ui" }),
            space: 70,
            incrs: isTime ? TIME_STEPS : whole,
            values: (_, ticks) => ticks.map(showX),
          },
          { ...axis, size: 60, incrs: whole, values: (_, ticks) => ticks.map(showY) },
        ],
        series: [
          {
            label: chart.x,
            value: (plot, x) => exactX(x ?? plot.data[0][plot.data[0].length - 1]),
          },
          ...all.map(({ label, dashed, points }, index) => ({
            label,
            stroke: colour(dashed ? "--good" : index === 0 ? "--link" : "--bad"),
            dash: dashed ? [6, 5] : [],
            width: 2,
            spanGaps: true,
            points: { show: !dashed && points.length <= 30, size: 6 },
            /** @type {uPlot.Series.Value} */
            value: (_, y) => exactY(y ?? points[points.length - 1][1]),
          })),
        ],
      };
      this.#plot?.destroy();
      this.#plot =
        all.length > 0 ? new uPlot(options, uPlot.join(all.map(columns)), this) : undefined;
      const ends = all.map(
        ({ label, points }) =>
          `${label} from ${showY(points[0][1])} to ${showY(points[points.length - 1][1])}`,
      );
      this.role = "img";
      this.ariaLabel = `${chart.title}: ${ends.join("; ") || "not known"}`;
    }
  }

  customElements.define("line-chart", LineChart);
}
