// The cards are in the page itself, for readers without scripts, so the viewer reads them there.

for (const list of document.querySelectorAll("[data-kind]")) {
  const cards = [...list.querySelectorAll(".card")];
  const study = {
    title: list.dataset.title,
    kind: list.dataset.kind,
    methods: ["base", "new"],
    sideBySide: true,
    count: cards.length,
    image(position) {
      const card = cards[position];
      const source = (name) => card.querySelector(`img[alt="${name}"]`)?.src;
      const scores = [card.dataset.base, card.dataset.new];
      return {
        name: card.querySelector("b").textContent,
        photo: source("photograph"),
        truth: source("ground truth"),
        maps: [source("base"), source("new")],
        errors: [card.dataset.baseErrors, card.dataset.newErrors],
        hasVoid: "hasVoid" in card.dataset,
        fixations: JSON.parse(card.dataset.fixations),
        scores,
        summaries: scores,
      };
    },
  };
  cards.forEach((card, position) => {
    card.querySelector("button").onclick = () => viewer.open(study, position, 1);
  });
}
