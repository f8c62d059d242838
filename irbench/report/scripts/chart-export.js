// Saving a chart as an SVG file that stands alone: its title, its legend, and the light theme's colours written in.
{
  const { html, svg } = irbench;
  const PAINT = [
    "fill",
    "fill-opacity",
    "stroke",
    "stroke-width",
    "stroke-dasharray",
    "stroke-linejoin",
    "stroke-linecap",
  ];
  const TYPE = ["font-family", "font-size", "font-weight"];
  const [MARGIN, HEAD, LINE] = [16, 40, 18];

  const writeStylesIn = (image) => {
    const stage = html("div", { class: "chart unseen", style: "color-scheme:light" }, image);
    document.body.append(stage);
    for (const node of image.querySelectorAll("path, rect, circle, line, text")) {
      const style = getComputedStyle(node);
      const values = [...PAINT, ...(node.tagName === "text" ? TYPE : [])].map((name) => [
        name,
        style.getPropertyValue(name),
      ]);
      node.removeAttribute("style");
      node.removeAttribute("class");
      for (const [name, value] of values) node.setAttribute(name, value);
    }
    stage.remove();
  };

  irbench.saveChart = (figure, shown, legend) => {
    const { width, height } = shown.viewBox.baseVal;
    const title = figure.querySelector(".chart-title").textContent;
    const size = { width: width + 2 * MARGIN, height: HEAD + height + legend.length * LINE + MARGIN };
    const drawing = [...shown.cloneNode(true).children].filter((node) => !node.classList.contains("marks"));
    const entry = (item, place) =>
      svg(
        "g",
        { transform: `translate(${MARGIN} ${HEAD + height + 6 + place * LINE})` },
        irbench.swatchMark(item),
        svg("text", { class: "name", x: 32, y: 9 }, item.name),
      );
    const image = svg(
      "svg",
      { ...size, viewBox: `0 0 ${size.width} ${size.height}` },
      svg("title", {}, title),
      svg("rect", { ...size, fill: "#fff" }),
      svg("text", { class: "name", x: MARGIN, y: 26, style: "font-size:15px;font-weight:600" }, title),
      svg("g", { transform: `translate(${MARGIN} ${HEAD})` }, drawing),
      legend.map(entry),
    );
    writeStylesIn(image);
    // XML forbids control characters, which a run's name may hold.
    const text = new XMLSerializer().serializeToString(image).replace(/[\0-\x08\v\f\x0e-\x1f]/g, "\ufffd");
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    html("a", { href, download: `${figure.id}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
}
