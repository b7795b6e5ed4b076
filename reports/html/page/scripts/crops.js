// What changed in a case that has no mask: each change before and after, under its number.

const SHOWN_CROPS = 40;
const CROP_SIZE = [132, 92]; // two of them fill the side column
const CROP_ZOOM = 6;

function changeRings(changes) {
  const ring = ({ bbox }, index) => ({
    bbox,
    color: INK.strict,
    kind: "change",
    label: String(index + 1),
    labelInside: true,
  });
  return changes.slice(0, SHOWN_CROPS).map(ring).reverse();
}

function drawCrop(canvas, layer, bbox) {
  const [width, height] = CROP_SIZE;
  const [left, top, right, bottom] = bbox;
  [canvas.width, canvas.height] = CROP_SIZE.map((side) => side * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const zoom = Math.min((0.85 * width) / (right - left), (0.85 * height) / (bottom - top), CROP_ZOOM);
  const pane = new Pane(context, [0, 0, width, height], { x: (left + right) / 2, y: (top + bottom) / 2, zoom });
  pane.picture(layer, viewerSettings.backdrop);
}

/** `tool` may give each change a control of its own. */
function cropsCard(changes, view, visit, tool) {
  const item = ({ bbox, area, strength }, index) => {
    const crop = (layer, name) => {
      const canvas = el("canvas", { role: "img", "aria-label": `Change ${index + 1}, ${name}` });
      loadLayer(layer).then(
        (loaded) => drawCrop(canvas, loaded, bbox),
        () => canvas.remove(), // the viewer says why
      );
      return canvas;
    };
    return el(
      "div.change",
      null,
      el(
        "button.crops",
        { onclick: () => visit(bbox), title: `Zoom to [${bbox.join(", ")}]` },
        el("b.number", null, String(index + 1)),
        view.candidate?.patches.length > 0
          ? [crop(view.source, "before"), icon("right"), crop(view.candidate, "after")]
          : `[${bbox.join(", ")}]`,
      ),
      el("span.quiet", null, `${whole(area)} px, strength ${figure(strength, 3)}`),
      tool?.(index),
    );
  };
  const more = changes.length - SHOWN_CROPS;
  return (
    changes.length > 0 &&
    card(
      `${counted(changes.length, "change")}, before and after`,
      el("div.changed", null, changes.slice(0, SHOWN_CROPS).map(item)),
      more > 0 && el("p.quiet", null, `The ${whole(more)} smallest are listed only in the JSON result.`),
    )
  );
}
