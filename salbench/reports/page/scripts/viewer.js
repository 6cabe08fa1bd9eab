// One image at a time, large, with every method's map of it.
//
// A study is {title, kind, methods, count, sideBySide, image(position)}, and an image is
// {name, photo, truth, hasVoid, fixations, maps, errors, scores, summaries}, the last four by method.

// A picture under dots, whose places are fractions of its sides.
function withFixations(image, fixations) {
  const dots = drawn("svg", { class: "fixations" });
  // With the picture's own proportions, the drawing is centred in its box just as the picture is.
  image.onload = () => {
    const [width, height] = [image.naturalWidth, image.naturalHeight];
    const r = Math.max(width, height) / 130;
    const dot = ([x, y]) => drawn("circle", { cx: x * width, cy: y * height, r, "stroke-width": r / 2 });
    dots.setAttribute("viewBox", `0 0 ${width} ${height}`);
    dots.replaceChildren(...fixations.map(dot));
  };
  return element("div", { className: "dotted" }, image, dots);
}

const viewer = {
  dialog: byId("viewer"),

  open(study, position, method) {
    Object.assign(this, { study, position, method });
    this.draw();
    openDialog(this.dialog);
  },

  step(images, methods) {
    const { count, methods: labels } = this.study;
    this.position = Math.max(0, Math.min(count - 1, this.position + images));
    this.method = (this.method + methods + labels.length) % labels.length;
    this.draw();
  },

  // On a phone the tiles lie far below the large pictures that they change.
  choose(method) {
    this.method = method;
    this.draw();
    this.dialog.scrollTo(0, 0);
  },

  draw() {
    const { study, position } = this;
    const image = study.image(position);
    byId("viewer-name").textContent = image.name;
    byId("viewer-place").textContent = `(${position + 1}/${study.count}, ${study.title})`;
    byId("viewer-previous").ariaDisabled = position === 0;
    byId("viewer-next").ariaDisabled = position === study.count - 1;
    byId("viewer-fixations").parentElement.hidden = !image.fixations.length;
    this.dialog.classList.toggle("side-by-side", Boolean(study.sideBySide));
    this.drawPanels(image);
    if (!study.sideBySide) this.drawTiles(image);
  },

  drawPanels(image) {
    const { study, method } = this;
    const panel = (content, ...caption) =>
      element("figure", {}, content, element("figcaption", {}, ...caption));
    const key = (className, words) => element("span", { className: `key ${className}` }, words);
    const name = (index) => element("b", {}, study.methods[index]);
    const map = (index) =>
      panel(picture(image.maps[index], "map"), name(index), ` ${image.summaries[index]}`);
    const errors = (index) =>
      panel(
        errorPicture(image, index),
        study.sideBySide ? `Errors of ${study.methods[index]}` : "Errors",
        study.kind === "fixations" ? ", by rank: " : ": ",
        key("too-high", "too high"),
        " ",
        key("too-low", "too low"),
        ...(image.hasVoid ? [" ", key("void", "void")] : []),
      );

    // The dots go on the first of these: the photograph, if there is one.
    const given = [[picture(image.truth, "ground truth"), "Ground truth"]];
    if (image.photo) given.unshift([picture(image.photo, "photograph"), "Photograph"]);
    if (image.fixations.length && byId("viewer-fixations").checked) {
      given[0] = [withFixations(given[0][0], image.fixations), `${given[0][1]} and fixations`];
    }
    const inputs = given.map(([content, caption]) => panel(content, caption));
    const panels = study.sideBySide
      ? [map(0), map(1), errors(0), errors(1), ...inputs]
      : [...inputs, map(method), errors(method)];
    byId("viewer-main").replaceChildren(...panels);
  },

  drawTiles(image) {
    const { study, method } = this;
    const tiles = byId("viewer-maps");
    const hadFocus = tiles.contains(document.activeElement);
    const tile = (label, index) =>
      element(
        "button",
        { ariaPressed: index === method, onclick: () => this.choose(index) },
        byId("viewer-errors").checked
          ? errorPicture(image, index)
          : picture(image.maps[index], "map"),
        element("span", {}, element("b", {}, label), ` ${image.scores[index]}`),
      );
    tiles.replaceChildren(...study.methods.map(tile));
    if (hadFocus) tiles.children[method].focus({ preventScroll: true });
  },
};

byId("viewer-previous").onclick = () => viewer.step(-1, 0);
byId("viewer-next").onclick = () => viewer.step(1, 0);
byId("viewer-errors").onchange = () => viewer.draw();
byId("viewer-fixations").onchange = () => viewer.draw();
addEventListener("keydown", (event) => {
  const action = {
    ArrowLeft: () => viewer.step(-1, 0),
    ArrowRight: () => viewer.step(1, 0),
    ArrowUp: () => viewer.step(0, -1),
    ArrowDown: () => viewer.step(0, 1),
    e: () => byId("viewer-errors").click(),
    E: () => byId("viewer-errors").click(),
    f: () => byId("viewer-fixations").click(),
    F: () => byId("viewer-fixations").click(),
  }[event.key];
  if (!action || !viewer.dialog.open || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
