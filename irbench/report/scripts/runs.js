// The campaign's runs, for the pages that let the reader choose among them. A run keeps its style on every page.
{
  const { html, state } = irbench;
  const page = irbench.pageData();
  const source = page.catalogue ?? irbench.load(document.querySelector("[itemprop=catalogue]").content);

  irbench.catalogue = Promise.resolve(source).then((catalogue) => ({
    ...catalogue,
    runs: catalogue.runs.map((run, place) => ({ ...run, place, ...irbench.seriesStyle(run.style) })),
  }));

  // The two runs that the address names. The best runs of two teams stand in for those that it does not.
  irbench.chosenPair = (runs) => {
    const named = (side) => runs.find((run) => run.name === state.get(side));
    const otherThan = (taken) => runs.toSorted((x, y) => x.style - y.style).find((run) => run !== taken) ?? taken;
    const a = named("a") ?? otherThan(named("b"));
    const pair = { a, b: named("b") ?? otherThan(a) };
    for (const [side, run] of Object.entries(pair)) {
      const select = irbench.byId(`run-${side}`);
      if (select) select.selectedIndex = run.place;
    }
    return pair;
  };

  irbench.offerPair = (runs) => {
    const selects = [...document.querySelectorAll("#run-a, #run-b")];
    const choose = () =>
      state.set({ a: runs[selects[0].selectedIndex].name, b: runs[selects[1]?.selectedIndex]?.name });
    for (const select of selects) {
      select.append(...runs.map((run) => html("option", { value: run.name }, run.name)));
      select.addEventListener("change", choose);
    }
  };

  // Watch the reader's choices with a view that loads data first. A view that is overtaken while loading is dropped.
  irbench.watchLoading = (load, show) => {
    let latest;
    state.watch(async () => {
      const mine = (latest = load());
      const loaded = await mine;
      if (mine === latest) show(loaded);
    });
  };
}
