// Switching the leaderboard's measure, and filtering its runs.
{
  const { html, byId, state } = irbench;
  const { boards, filters, runs } = irbench.pageData();
  const element = byId("leaderboard");
  const table = irbench.table(element);
  const footRows = [...(element.tFoot?.rows ?? [])];
  const scoreHeads = [...element.tHead.querySelectorAll(".score")];
  const teamBests = byId("team-bests");
  const filterKey = (place) => `only-${filters[place]}`;
  let shown = 0;
  let sortedByReader = false;

  const showBoard = (chosen) => {
    const { measure, ticks, rows, references, reading } = boards[chosen];
    byId("plotted").textContent = `${measure},`;
    byId("reading").textContent = reading;
    element.style.setProperty("--steps", ticks.length - 1);
    const tick = (text, place) => html("span", { style: `--at:${(100 * place) / (ticks.length - 1)}%` }, text);
    element.querySelector(".axis").replaceChildren(...ticks.map(tick));
    for (const row of [element.tHead.rows[0], ...table.original, ...footRows]) {
      row.querySelectorAll(".score").forEach((cell, place) => cell.classList.toggle("chosen", place === chosen));
    }
    footRows.forEach((row, place) => (row.querySelector(".interval").style.cssText = references[place]));
    table.original.forEach((row, place) => {
      const placing = rows[place];
      row.classList.toggle("top", placing.top);
      row.cells[0].textContent = placing.shown;
      row.cells[0].dataset.value = placing.rank ?? "";
      row.querySelector(".ranks").textContent = placing.ranks;
      row.querySelector(".interval").style.cssText = placing.style;
      row.querySelector(".plot").title = placing.interval;
      row.querySelector(".plot .unseen").textContent = placing.interval + (placing.top ? ", top group" : "");
    });
    if (!sortedByReader) table.sort(0, "ascending");
  };

  // The best of each team among the runs that the filters keep. A run with no team stands for itself.
  const keptRuns = (chosen) => {
    const wanted = filters.map((_, place) => byId(`filter-${place}`).value);
    const kept = [...runs.keys()].filter((run) =>
      wanted.every((value, place) => !value || runs[run].values[place] === value),
    );
    if (!teamBests?.checked) return kept;
    const rank = (run) => boards[chosen].rows[run].rank ?? runs.length + 1;
    const teams = kept.sort((a, b) => rank(a) - rank(b)).map((run) => runs[run].team);
    return kept.filter((_, place) => teams[place] === null || teams.indexOf(teams[place]) === place);
  };

  state.watch(() => {
    const chosen = irbench.chosenMeasure(boards.map((board) => board.measure));
    if (chosen !== shown) showBoard((shown = chosen));
    filters.forEach((_, place) => {
      const select = byId(`filter-${place}`);
      select.value = state.get(filterKey(place)) ?? "";
      select.selectedIndex = Math.max(0, select.selectedIndex);
    });
    if (teamBests) teamBests.checked = state.get("teams") === "best";
    const kept = new Set(keptRuns(chosen).map((run) => table.original[run]));
    table.filter((row) => kept.has(row));
  });

  filters.forEach((_, place) =>
    byId(`filter-${place}`).addEventListener("change", ({ target }) =>
      state.set({ [filterKey(place)]: target.value || null }),
    ),
  );
  teamBests?.addEventListener("change", () => state.set({ teams: teamBests.checked ? "best" : null }));
  // Sorting by a measure ranks by it too, so that the ranks and intervals beside it are its own.
  scoreHeads.forEach((head, place) =>
    head.querySelector("button").addEventListener("click", () => {
      sortedByReader = true;
      state.set({ measure: boards[place].measure });
      sortedByReader = false;
    }),
  );
}
