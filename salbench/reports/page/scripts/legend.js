// How a method's curve looks, and the legend under each plot, which also gives the values.

// By Matplotlib's names, so that a method has the same marker here as in the figures.
const MARKERS = {
  s: "M-3-3H3V3H-3Z",
  "^": "M0-4L4 3H-4Z",
  v: "M0 4L4-3H-4Z",
  "<": "M-4 0L3-4V4Z",
  ">": "M4 0L-3-4V4Z",
  D: "M0-4L4 0L0 4L-4 0Z",
  o: "M-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0",
  h: "M0-4L3.5-2V2L0 4L-3.5 2V-2Z",
  P: "M-1.4-4H1.4V-1.4H4V1.4H1.4V4H-1.4V1.4H-4V-1.4H-1.4Z",
  X: "M-2-4L0-2L2-4L4-2L2 0L4 2L2 4L0 2L-2 4L-4 2L-2 0L-4-2Z",
  "*": "M0-6L1.4-1.9H5.7L2.2 .7L3.5 4.9L0 2.3L-3.5 4.9L-2.2 .7L-5.7-1.9H-1.4Z",
  x: "M-3-3L3 3M-3 3L3-3",
  "+": "M-4 0H4M0-4V4",
};

// A line along the path `d`, with the method's marker at each of the places.
function markedLine(method, d, places) {
  const width = method.emphasised ? 3 : 1.6;
  const path = drawn("path", { d, "stroke-width": width });
  path.style.strokeDasharray = method.dashes.map((length) => length * width).join(" ");
  const markers = places.map(([x, y]) =>
    drawn("path", {
      d: MARKERS[method.marker],
      class: method.filled ? "marker filled" : "marker",
      transform: `translate(${x} ${y})`,
    }),
  );
  const line = drawn("g", { class: "line" }, path, ...markers);
  line.style.setProperty("--colour", method.colour);
  return line;
}

// The methods that the reader has isolated. A data set's plots share them.
class Isolation {
  constructor(changed) {
    Object.assign(this, { changed, chosen: new Set() });
  }

  shows(at) {
    return !this.chosen.size || this.chosen.has(at);
  }

  toggle(...methods) {
    for (const at of methods) if (!this.chosen.delete(at)) this.chosen.add(at);
    this.changed();
  }
}

class Legend {
  constructor(box, methods, isolation) {
    this.isolation = isolation;
    this.title = element("p", { className: "note on-screen" });
    this.buttons = methods.map((method, at) =>
      element(
        "button",
        { ariaPressed: false, onclick: () => isolation.toggle(at) },
        drawn("svg", { viewBox: "0 0 34 12" }, markedLine(method, "M0 6H34", [[17, 6]])),
        element("span", {}, method.label),
        element("span", { className: "value" }),
      ),
    );
    this.all = element("button", { className: "plain on-screen" }, "Show all");
    this.all.onclick = () => isolation.toggle(...isolation.chosen);
    box.append(this.title, ...this.buttons, this.all);
  }

  showIsolated() {
    this.buttons.forEach((button, at) => {
      button.ariaPressed = this.isolation.chosen.has(at);
      button.classList.toggle("faded", !this.isolation.shows(at));
    });
    this.all.disabled = !this.isolation.chosen.size;
  }

  showValues(title, heights, nearest) {
    this.title.textContent = title;
    this.buttons.forEach((button, at) => {
      button.lastChild.textContent = heights[at]?.toFixed(3) ?? "";
      button.classList.toggle("nearest", at === nearest);
    });
  }
}
