// Where a map is too high or too low, drawn over its photograph.
//
// The errors were measured at full size. They come as one grey picture of three planes, one below
// the other: too high, too low and void.

const COLOURS_OF_PLANES = [
  [255, 110, 20],
  [30, 140, 255],
  [150, 60, 160],
];
const MOST_OPACITY = 0.9;

async function decoded(src) {
  const image = element("img", { src });
  await image.decode();
  return image;
}

function pixelsOf(image) {
  const { naturalWidth: width, naturalHeight: height } = image;
  const context = element("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, width, height);
}

function darkGrey(image) {
  const pixels = pixelsOf(image);
  const { data } = pixels;
  for (let at = 0; at < data.length; at += 4) {
    data.fill((data[at] + data[at + 1] + data[at + 2]) / 6, at, at + 3);
  }
  return pixels;
}

// Returns a canvas that is clear where there is no error, and coloured in proportion elsewhere.
function colouredErrors(errors) {
  const planes = pixelsOf(errors);
  const [width, height] = [planes.width, planes.height / COLOURS_OF_PLANES.length];
  const layer = new ImageData(width, height);
  const { data } = layer;
  for (let at = 0; at < data.length; at += 4) {
    const amounts = COLOURS_OF_PLANES.map((_, plane) => planes.data[at + plane * data.length]);
    const total = amounts[0] + amounts[1] + amounts[2];
    if (!total) continue;
    for (let part = 0; part < 3; part++) {
      const mixed = COLOURS_OF_PLANES.reduce((sum, colour, plane) => sum + amounts[plane] * colour[part], 0);
      data[at + part] = mixed / total;
    }
    data[at + 3] = MOST_OPACITY * total;
  }
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(layer, 0, 0);
  return canvas;
}

async function drawErrors(canvas, groundSource, errorsSource) {
  const [ground, errors] = await Promise.all([groundSource, errorsSource].map(decoded));
  const { naturalWidth: width, naturalHeight: height } = ground;
  const context = Object.assign(canvas, { width, height }).getContext("2d");
  context.putImageData(darkGrey(ground), 0, 0);
  context.imageSmoothingQuality = "high";
  context.drawImage(colouredErrors(errors), 0, 0, width, height);
}

function errorPicture(image, method) {
  if (!image.errors[method]) return picture(null, "errors");
  const canvas = element("canvas", { role: "img", ariaLabel: "errors" });
  drawErrors(canvas, image.photo ?? image.truth, image.errors[method]);
  return canvas;
}
