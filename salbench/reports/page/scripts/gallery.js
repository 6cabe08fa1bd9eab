// Cards of a method's worst or best images. They are always drawn from the selectors.

// Without a method, of the sample images.
function studyOf(dataset, method, order) {
  const positions = method ? method[order] : dataset.samples;
  return {
    title: method ? `${order} of ${method.label} on ${dataset.label}` : `samples of ${dataset.label}`,
    kind: dataset.kind,
    methods: dataset.methods.map((each) => each.label),
    count: positions.length,
    image(position) {
      const { name, pictures, scores, ranks } = dataset.images[positions[position]];
      const named = scores.map((row) => row.map((score, at) => `${dataset.metrics[at]} ${score}`));
      return {
        name,
        ...dataOf(pictures),
        scores: named.map((row) => row[0]),
        summaries: named.map((row) => row.filter((text) => !text.endsWith("–")).join(", ")),
        ranks,
      };
    },
  };
}

function card(study, position, method) {
  const image = study.image(position);
  const rank = image.ranks[method] ? `, ${image.ranks[method]}` : "";
  return element(
    "figure",
    { className: "card" },
    element("figcaption", {}, element("b", {}, image.name), `: ${image.scores[method]}${rank}`),
    element(
      "button",
      { title: "Enlarge", onclick: () => viewer.open(study, position, method) },
      ...(image.photo ? [picture(image.photo, "photograph")] : []),
      picture(image.truth, "ground truth"),
      picture(image.maps[method], "map"),
    ),
  );
}

function fillSamples(grid, dataset) {
  const study = studyOf(dataset);
  const images = Array.from({ length: study.count }, (_, position) => study.image(position));
  const columns = [
    ["Photo", dataset.first, (image) => image.photo],
    ["Ground truth", dataset.first, (image) => image.truth],
    ...study.methods.map((label, method) => [label, method, (image) => image.maps[method]]),
  ].slice(images.some((image) => image.photo) ? 0 : 1);
  grid.style.setProperty("--columns", columns.length);
  grid.append(...columns.map(([label]) => element("span", {}, label)));
  images.forEach((image, position) => {
    // One stop of the Tab key for each row.
    const tile = ([label, method, source], column) =>
      element(
        "button",
        {
          title: `${image.name}: ${label}`,
          tabIndex: column ? -1 : 0,
          onclick: () => viewer.open(study, position, method),
        },
        source(image) ? picture(source(image), label) : "–",
      );
    grid.append(...columns.map(tile));
  });
}

function startGallery(datasets) {
  const selectors = ["dataset", "method", "order"].map((name) => byId(`gallery-${name}`));
  const [datasetBox, methodBox, orderBox] = selectors;
  const fill = (box, items) => box.replaceChildren(...items.map((item) => new Option(item.label)));
  let shown;
  let wantedMethod; // it outlasts a visit to a data set that lacks the method

  function show([datasetAt, methodAt, orderAt]) {
    const dataset = datasets[datasetAt];
    const method = dataset.methods[methodAt];
    fill(methodBox, dataset.methods);
    shown = [datasetAt, methodAt, orderAt];
    selectors.forEach((box, at) => (box.selectedIndex = shown[at]));
    history.replaceState({ ...history.state, gallery: shown }, "");
    const study = studyOf(dataset, method, orderBox.value);
    const cards = Array.from({ length: study.count }, (_, at) => card(study, at, methodAt));
    byId("gallery-cards").replaceChildren(...cards);
    if (!cards.length) byId("gallery-cards").append("The page holds none of these.");
    byId("gallery-note").textContent = `${dataset.note} ${method.note}`;
  }

  // The history outlives the page, which a later run may have replaced.
  function restore() {
    const stored = history.state?.gallery;
    const wanted = datasets[stored?.[0]]?.methods[stored[1]] ? stored : shown;
    const selected = selectors.map((box) => box.selectedIndex);
    if (`${wanted}` !== `${shown}` || `${selected}` !== `${shown}`) show(wanted);
    else history.replaceState({ ...history.state, gallery: shown }, "");
  }

  function methodIn(dataset) {
    wantedMethod ??= datasets[shown[0]].methods[shown[1]].label;
    const same = dataset.methods.findIndex((method) => method.label === wantedMethod);
    return same < 0 ? dataset.first : same;
  }

  fill(datasetBox, datasets);
  datasetBox.onchange = () => {
    const at = datasetBox.selectedIndex;
    show([at, methodIn(datasets[at]), orderBox.selectedIndex]);
  };
  orderBox.onchange = () => show(selectors.map((box) => box.selectedIndex));
  methodBox.onchange = () => {
    wantedMethod = null;
    show(selectors.map((box) => box.selectedIndex));
  };
  for (const grid of document.querySelectorAll(".samples")) {
    fillSamples(grid, datasets[grid.dataset.dataset]);
  }
  shown = [0, datasets[0].first, 0];
  restore();
  addEventListener("popstate", restore);
  addEventListener("pageshow", restore);
}

if (byId("gallery")) startGallery(dataOf("gallery-data"));
