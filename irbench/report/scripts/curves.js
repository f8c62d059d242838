// Choosing the runs whose curves are drawn.
(async () => {
  const { html, byId, state } = irbench;
  const given = irbench.pageData().curves;
  const [{ runs }, curves] = await Promise.all([
    irbench.catalogue,
    typeof given === "string" ? irbench.load(given) : given,
  ]);

  // An empty name keeps "none" apart from "no choice made".
  const choose = (chosen) => state.set({ run: chosen.length ? chosen.map((run) => run.name) : "" });
  const boxes = runs.map(() =>
    html("input", { type: "checkbox", change: () => choose(runs.filter((run) => boxes[run.place].checked)) }),
  );
  const labels = runs.map((run) => html("label", { class: "check" }, boxes[run.place], irbench.swatch(run), run.name));
  // The runs that are drawn at first head the list, which is also the charts' legend.
  byId("picker-list").append(...runs.toSorted((a, b) => b.first - a.first).map((run) => labels[run.place]));

  byId("picker-search").addEventListener("input", ({ target }) => {
    for (const run of runs)
      labels[run.place].hidden = !run.name.toLowerCase().includes(target.value.trim().toLowerCase());
  });
  byId("pick-all").addEventListener("click", () => choose(runs.filter((run) => !labels[run.place].hidden)));
  byId("pick-none").addEventListener("click", () => choose([]));
  byId("pick-first").addEventListener("click", () => state.set({ run: null }));

  state.watch(() => {
    const names = state.all("run");
    const chosen = runs.filter((run) => (names.length ? names.includes(run.name) : run.first));
    for (const run of runs) boxes[run.place].checked = chosen.includes(run);
    byId("picker-count").textContent = `${chosen.length} of ${runs.length}`;
    irbench.drawCurves(
      curves,
      chosen.map((run) => ({ ...run, points: curves.runs[run.place] })),
    );
  });
})();
