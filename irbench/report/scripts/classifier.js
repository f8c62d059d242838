// The classifiers' page: one class against the rest, for all systems in the charts and for one under the slider.
{
  const { byId, html, svg, number, state } = irbench;
  const { systems, first, classes, negative, beta } = irbench.pageData();
  const MOST_CURVES = 8;
  const PRESETS = { accuracy: "Best accuracy", f: "Best F", youden: "Best Youden’s index", cost: "Least cost" };
  const share = (part, whole) => (whole ? part / whole : null);
  const unit = (label) => ({ label, domain: [0, 1] });

  const chosen = (key, names, otherwise = 0) => {
    const place = names.includes(state.get(key)) ? names.indexOf(state.get(key)) : otherwise;
    if (byId(key)) byId(key).selectedIndex = place;
    return place;
  };

  const showDecisions = (name, { positives, negatives }, { tp, fp }) => {
    const [fn, tn] = [positives - tp, negatives - fp];
    const names = [negative ?? "the rest", name];
    const cell = (count, total, kind, label) =>
      html("td", { class: kind, style: `--share:${Math.sqrt(share(count, total) ?? 0)}` },
        count.toLocaleString("en"), html("small", {}, label));
    const heads = (scope) => names.map((text) => html("th", { scope }, text));
    const [no, yes] = heads("row");
    byId("live-matrix").replaceChildren(
      html("table", { class: "heat" },
        html("thead", {},
          html("tr", {}, html("td"), html("th", { scope: "colgroup", colspan: 2 }, "Predicted")),
          html("tr", {}, html("th", { scope: "col" }, "Truth"), heads("col"))),
        html("tbody", {},
          html("tr", {}, no, cell(tn, negatives, "right", "TN"), cell(fp, negatives, "wrong", "FP")),
          html("tr", {}, yes, cell(fn, positives, "wrong", "FN"), cell(tp, positives, "right", "TP")))));
    const ratios = {
      Precision: share(tp, tp + fp),
      Recall: share(tp, positives),
      NPV: share(tn, tn + fn),
      Specificity: share(tn, negatives),
      [`F${beta}`]: share((1 + beta ** 2) * tp, (1 + beta ** 2) * tp + beta ** 2 * fn + fp),
      Accuracy: share(tp + tn, positives + negatives),
    };
    const row = ([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, number(value)));
    byId("live-ratios").replaceChildren(...Object.entries(ratios).map(row));
  };

  const drawCurves = (data, own, counts) => {
    const { positives, negatives } = data;
    const all = data.systems.map((system, place) => ({ ...system, name: systems[place], ...irbench.seriesStyle(place) }));
    const leaders = all.filter((system) => system.stops).sort((a, b) => b.auc_roc - a.auc_roc).slice(0, MOST_CURVES);
    const shown = all.filter((system, place) => place === own || !system.stops || leaders.includes(system));

    const draw = (key, pointOf, { more = [], guide, ...frame }) => {
      const series = shown.map((system) => {
        const point = pointOf(system);
        const [x, y] = system[key] ?? (point.includes(null) ? [[], []] : point.map((value) => [value]));
        const name = `${system.name} (${number(system[`auc_${key}`], 3)})`;
        return { ...system, name, x, y, step: key === "pr" && Boolean(system.stops), shape: !system.stops && "dot" };
      });
      const [x, y] = pointOf(counts);
      const extra = (plot) => [
        guide != null && svg("path", { class: "guide", d: `M${plot.left} ${plot.y(guide)}H${plot.right}` }),
        x != null && y != null && svg("circle", { class: "cursor", cx: plot.x(x), cy: plot.y(y), r: 7, "stroke-width": 2 }),
      ];
      irbench.lineChart(byId(key), { ...frame, series: [...series, ...more], extra, height: (width) => Math.min(420, width) });
    };

    const rates = ({ tp, fp }) => [share(fp, negatives), share(tp, positives)];
    const corners = positives && negatives ? data.hull.map(([fp, tp]) => rates({ tp, fp })) : [];
    const [x, y] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
    const hull = { name: "Convex hull", colour: "var(--strong-rule)", dash: "6 3", x, y };
    draw("roc", rates, { x: unit("False-positive rate"), y: unit("True-positive rate"), diagonal: true, more: [hull] });
    draw("pr", ({ tp, fp }) => [share(tp, positives), share(tp, tp + fp)], {
      x: unit("Recall"),
      y: unit("Precision"),
      guide: positives / (positives + negatives),
    });
  };

  // The address holds the threshold itself, so that a link outlives a change in the slider's stops.
  const stopOf = ({ stops }) => {
    const asked = state.get("threshold");
    if (!stops || !asked || (asked !== "none" && Number.isNaN(Number(asked)))) return null;
    return stops.threshold.findIndex((threshold) => threshold === null || threshold >= Number(asked));
  };
  const remember = ({ stops }, stop) => state.set({ threshold: stop === null ? null : (stops.threshold[stop] ?? "none") });

  const offerPresets = (system) => {
    const presets = [["As reported", null], ...Object.entries(system.best ?? {}).map(([key, stop]) => [PRESETS[key], stop])];
    const button = ([label, stop]) =>
      html("button", { type: "button", class: "button", "data-stop": String(stop), click: () => remember(system, stop) }, label);
    byId("presets").replaceChildren(...presets.map(button));
  };

  const showStop = (name, data, own, stop) => {
    const system = data.systems[own];
    const { stops, start } = system;
    const counts = stop === null ? system : { tp: stops.tp[stop], fp: stops.fp[stop] };
    const at = stop ?? start ?? null;
    const threshold = at === null ? "the system’s own decisions" : String(stops.threshold[at] ?? "above every score");
    byId("slider").hidden = byId("presets").hidden = !stops;
    if (stops) {
      const gap = (place) => Math.abs(stops.tp[place] + stops.fp[place] - system.tp - system.fp);
      Object.assign(byId("threshold"), { max: stops.tp.length - 1, value: at ?? irbench.nearest(stops.tp.length, gap) });
      byId("threshold").setAttribute("aria-valuetext", threshold);
      byId("threshold-value").textContent = threshold;
    }
    for (const button of byId("presets").children) button.setAttribute("aria-pressed", button.dataset.stop === String(stop));
    const where = at === null ? "as reported" : `at threshold ${threshold}`;
    byId("decisions-note").textContent = `${systems[own]}, ${where}. It is the ring in the charts.`;
    showDecisions(name, data, counts);
    drawCurves(data, own, counts);
  };

  let [offered, latest] = [null, 0];
  const update = async () => {
    const own = chosen("system", systems, systems.indexOf(first));
    const { name, path } = classes[chosen("class", classes.map((entry) => entry.name))];
    for (const part of document.querySelectorAll("[data-system]")) part.hidden = Number(part.dataset.system) !== own;
    const turn = ++latest;
    const data = await irbench.load(path);
    if (turn !== latest) return;
    const system = data.systems[own];
    if (offered !== system) offerPresets((offered = system));
    showStop(name, data, own, stopOf(system));
    // Browsers limit how often the address may change, so a drag only draws.
    byId("threshold").oninput = ({ target }) => showStop(name, data, own, target.valueAsNumber);
    byId("threshold").onchange = ({ target }) => remember(system, target.valueAsNumber);
  };

  for (const [key, names] of [["system", systems], ["class", classes.map((entry) => entry.name)]]) {
    byId(key)?.append(...names.map((name) => html("option", {}, name)));
    byId(key)?.addEventListener("change", ({ target }) => state.set({ [key]: names[target.selectedIndex], threshold: null }));
  }
  if (classes.length) state.watch(update);
}
