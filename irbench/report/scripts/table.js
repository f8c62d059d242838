// Sorting, searching and paging for tables that are already in the page.
// A table opts in with data-sortable, and with data-paged if it may be long. A cell sorts by data-value, or its text.
{
  const { html } = irbench;
  const PAGE = 100;
  const collator = new Intl.Collator("en", { numeric: true });
  const tables = new WeakMap();

  const sortKey = (cell, isText) => {
    const text = cell.dataset.value ?? cell.textContent.trim();
    if (isText) return text || null;
    const value = parseFloat(text.replaceAll("−", "-").replaceAll(",", "").replace("inf", "Infinity"));
    return Number.isNaN(value) ? null : value;
  };

  class SortableTable {
    constructor(table) {
      this.body = table.tBodies[0];
      this.heads = [...table.tHead.rows[0].cells];
      this.original = [...this.body.rows];
      this.rows = this.original;
      this.limit = "paged" in table.dataset ? PAGE : Infinity;
      this.words = [];
      this.keep = () => true;
      this.count = html("span", { role: "status" });
      this.more = html("button", { type: "button", class: "button", click: () => this.showMore() }, "Show more");
      table.parentElement.after(html("div", { class: "table-status" }, this.more, this.count));
      this.heads.forEach((head, column) => {
        if ("unsorted" in head.dataset) return;
        head.append(
          html("button", { type: "button", class: "sort", click: () => this.turn(column) }, [...head.childNodes]),
        );
      });
      this.show();
      table.classList.add("ready");
    }

    turn(column) {
      const head = this.heads[column];
      const now = head.getAttribute("aria-sort");
      const first = head.dataset.first ?? (head.classList.contains("text") ? "ascending" : "descending");
      this.sort(column, !now ? first : now === "ascending" ? "descending" : "ascending");
    }

    // Undefined values go last in either direction.
    sort(column, direction) {
      const isText = this.heads[column].classList.contains("text");
      const sign = direction === "ascending" ? 1 : -1;
      const order = ([a], [b]) =>
        a === null || b === null ? (a === null) - (b === null) : sign * (isText ? collator.compare(a, b) : a - b);
      this.rows = this.original
        .map((row) => [sortKey(row.cells[column], isText), row])
        .sort(order)
        .map(([, row]) => row);
      this.heads.forEach((head) => head.removeAttribute("aria-sort"));
      this.heads[column].setAttribute("aria-sort", direction);
      this.show();
    }

    search(text) {
      this.words = text.toLowerCase().split(/\s+/).filter(Boolean);
      this.show();
    }

    filter(keep) {
      this.keep = keep;
      this.show();
    }

    showMore() {
      this.limit *= 4;
      this.show();
    }

    matches(row) {
      if (!this.words.length) return true;
      row.searchText ??= [
        row.dataset.search ?? "",
        ...[...row.querySelectorAll("th, .text")].map((cell) => cell.textContent),
      ]
        .join(" ")
        .toLowerCase();
      return this.words.every((word) => row.searchText.includes(word));
    }

    show(limit = this.limit) {
      const kept = this.rows.filter((row) => this.keep(row) && this.matches(row));
      const shown = kept.slice(0, limit);
      this.body.replaceChildren();
      for (const row of shown) this.body.append(row);
      this.more.hidden = shown.length === kept.length;
      const partly = `Showing ${shown.length.toLocaleString("en")} of ${this.rows.length.toLocaleString("en")}`;
      this.count.textContent = shown.length === this.rows.length ? "" : shown.length ? partly : "Nothing matches.";
    }
  }

  irbench.table = (table) => {
    if (!tables.has(table)) tables.set(table, new SortableTable(table));
    return tables.get(table);
  };

  // A head can stick to the top of the window only outside a box that scrolls, so a box scrolls only if it must.
  const watchFit = (scroller) => {
    const table = scroller.querySelector("table");
    const observer = new ResizeObserver(() =>
      requestAnimationFrame(() => {
        const fits = table.offsetWidth <= scroller.offsetWidth;
        scroller.classList.toggle("fits", fits);
        scroller.tabIndex = fits ? -1 : 0;
      }),
    );
    [scroller, table].forEach((box) => observer.observe(box));
  };

  addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".scroller").forEach(watchFit);
    document.querySelectorAll("table[data-sortable]").forEach(irbench.table);
    for (const input of document.querySelectorAll("input[data-searches]")) {
      input.addEventListener("input", () => irbench.table(irbench.byId(input.dataset.searches)).search(input.value));
    }
  });
}
