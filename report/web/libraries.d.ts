// What the embedded libraries put into the page's global scope.
import UPlot = require("uplot");

declare global {
  const uPlot: typeof UPlot;
  type uPlot = UPlot;
  namespace uPlot {
    type AlignedData = UPlot.AlignedData;
    type Options = UPlot.Options;
    namespace Series {
      type Value = UPlot.Series.Value;
    }
  }
}
