// What every page needs: making elements, showing figures, loading data, and keeping choices in the address.
// These are classic scripts under one global, because browsers refuse modules and fetch() on pages opened from disk.
"use strict";
const irbench = {};
{
  document.documentElement.classList.add("js");
  const root = document.currentScript.dataset.root ?? "";
  irbench.url = (path) => root + path;

  // Children that are strings become text nodes, so users' text can never be markup.
  const fill = (node, attributes, children) => {
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") node.addEventListener(name, value);
      else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
    }
    for (const child of children.flat()) if (child != null && child !== false) node.append(child);
    return node;
  };
  irbench.html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
  irbench.svg = (tag, attributes = {}, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  irbench.byId = (id) => document.getElementById(id);

  // As in the tables and on the command line, an exact half goes to the even digit: 1/32 is 0.0312.
  const fixed = (value, digits) => {
    const isHalf = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
    return (isHalf ? (2 * Math.round((value * 10 ** digits) / 2)) / 10 ** digits : value).toFixed(digits);
  };
  irbench.number = (value, digits = 4) => {
    if (value == null || Number.isNaN(value)) return "–";
    const size = Math.abs(value);
    const text = size > 1e-12 && size < 0.5 * 10 ** -digits ? value.toExponential(1) : fixed(value, digits);
    return (Number(text) === 0 ? text.replace("-", "") : text).replaceAll("-", "−");
  };
  irbench.signed = (value, digits) => (value > 1e-12 ? "+" : "") + irbench.number(value, digits);
  irbench.pValue = (p) => (p == null ? "p undefined" : p < 0.0001 ? "p < 0.0001" : `p = ${fixed(p, 4)}`);
  irbench.counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
  irbench.shortened = (text, length) => {
    const letters = [...text];
    if (letters.length <= length) return text;
    // Names of one family tend to differ at their ends.
    return `${letters.slice(0, length - 9).join("")}…${letters.slice(-8).join("")}`;
  };
  irbench.queryTitle = ({ id, text }) => (text ? `${id}: ${text}` : `Query ${id}`);

  irbench.pageData = () => JSON.parse(irbench.byId("page-data").textContent);

  const loaded = new Map();
  irbench.provide = (value) => (document.currentScript.provided = value);
  irbench.load = (path) => {
    const request = (resolve, reject) => {
      const script = irbench.html("script", {
        src: irbench.url(path),
        load: () => resolve(script.provided),
        error: () => {
          loaded.delete(path);
          const message = `${path} did not load. Reload the page; if you copied the site, copy the whole folder.`;
          irbench.byId("content").prepend(irbench.html("p", { class: "callout", role: "alert" }, message));
          reject(new Error(message));
        },
      });
      document.head.append(script);
    };
    if (!loaded.has(path)) loaded.set(path, new Promise(request));
    return loaded.get(path);
  };

  // The reader's choices live after the # of the address, so any view can be shared as a link.
  const listeners = [];
  let choices = new URLSearchParams(location.hash.slice(1));
  irbench.state = {
    get: (name) => choices.get(name),
    all: (name) => choices.getAll(name),
    set(changes) {
      for (const [name, value] of Object.entries(changes)) {
        choices.delete(name);
        for (const item of [value].flat()) if (item != null) choices.append(name, item);
      }
      history.replaceState(null, "", choices.size ? `#${choices}` : location.href.split("#")[0]);
      listeners.forEach((listener) => listener());
    },
    watch(listener) {
      listeners.push(listener);
      listener();
    },
    link: (path, values) => `${irbench.url(path)}#${new URLSearchParams(values)}`,
  };
  addEventListener("hashchange", () => {
    if (location.hash && !location.hash.includes("=")) return; // A place on the page, such as the skip link's.
    choices = new URLSearchParams(location.hash.slice(1));
    listeners.forEach((listener) => listener());
  });

  // The place of the chosen measure among `names`, which the switch and the parts with data-measure are made to show.
  irbench.chosenMeasure = (names) => {
    const place = Math.max(0, names.indexOf(irbench.state.get("measure")));
    document.querySelectorAll("#measure input").forEach((input, at) => (input.checked = at === place));
    for (const part of document.querySelectorAll("[data-measure]"))
      part.hidden = Number(part.dataset.measure) !== place;
    return place;
  };
  addEventListener("change", ({ target }) => {
    if (target.closest("#measure")) irbench.state.set({ measure: target.value });
  });
}
