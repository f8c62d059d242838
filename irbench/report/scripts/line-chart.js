// irbench.lineChart(figure, {x, y, series, diagonal?, height?, extra?}): lines over shared axes.
// A series is {name, colour, dash?, x, y, step?}, with x ascending. With `step`, each y holds from the x before it
// up to its own, as precision does against recall. `extra` is (plot) => more elements to draw.
{
  const { svg } = irbench;
  const ROWS_IN_TIP = 12;

  const pathOf = ({ x, y, step }, plot) => {
    if (!x.length) return "";
    if (step)
      return `M${plot.left} ${plot.y(y[0])}${x.map((at, place) => `V${plot.y(y[place])}H${plot.x(at)}`).join("")}`;
    return `M${x.map((at, place) => `${plot.x(at)} ${plot.y(y[place])}`).join("L")}`;
  };

  const heightAt = ({ x, y, step }, at) => {
    const next = x.findIndex((value) => value >= at);
    if (next < 0) return null;
    if (step) return y[next];
    if (x[next] === at) return y[x.lastIndexOf(at)];
    return next ? y[next - 1] + ((y[next] - y[next - 1]) * (at - x[next - 1])) / (x[next] - x[next - 1]) : null;
  };

  irbench.lineChart = (figure, { series, diagonal, extra, ...frame }) => {
    const stops = [...new Set(series.flatMap((line) => line.x))].sort((a, b) => a - b);
    const dot = (plot, at, value, colour) =>
      svg("circle", { cx: plot.x(at), cy: plot.y(value), r: 3.5, style: `fill:${colour}` });
    const drawLine = (line, plot) =>
      line.x.length === 1 && !line.step
        ? dot(plot, line.x[0], line.y[0], line.colour)
        : svg("path", {
            class: "line",
            d: pathOf(line, plot),
            style: `stroke:${line.colour}`,
            "stroke-dasharray": line.dash,
          });

    irbench.chart(figure, {
      legend: series,
      ...frame,
      draw: (plot) => [
        diagonal && svg("path", { class: "guide", d: `M${plot.left} ${plot.bottom}L${plot.right} ${plot.top}` }),
        ...series.map((line) => drawLine(line, plot)).reverse(),
        ...(extra?.(plot) ?? []),
      ],
      stops: stops.length,
      locate: (x, y, plot) => irbench.nearest(stops.length, (stop) => Math.abs(plot.x(stops[stop]) - x)),
      inspect(stop, plot) {
        const at = stops[stop];
        const heights = series
          .map((line) => ({ ...line, height: heightAt(line, at) }))
          .filter((line) => line.height != null);
        const rows = heights
          .sort((a, b) => b.height - a.height)
          .map((line) => ({ ...line, value: irbench.number(line.height) }));
        if (rows.length > ROWS_IN_TIP)
          rows.splice(ROWS_IN_TIP, Infinity, { name: `and ${rows.length - ROWS_IN_TIP} more` });
        return {
          x: plot.x(at),
          y: plot.top,
          title: `${frame.x.label} ${Number(at.toFixed(4))}`,
          rows,
          marks: [
            svg("path", { class: "baseline", d: `M${plot.x(at)} ${plot.top}V${plot.bottom}` }),
            ...heights.map((line) => dot(plot, at, line.height, line.colour)),
          ],
        };
      },
    });
  };
}
