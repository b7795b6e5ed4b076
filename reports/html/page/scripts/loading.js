// Bundles, and the samples in them. bundles.py and layers.py write what this reads.

const KEPT_BYTES = 400e6; // of decoded samples and their canvases
const LAYERS = ["source", "candidate", "stored_source", "stored_candidate", "zones", "delta", "failing", "drift"];
const bundles = new Map();
const decoded = new Map();
const arrived = new Map();

window.pixelfenceBundle = (number, texts) => arrived.set(number, texts);

function fetchBundle(number) {
  const folder = document.documentElement.dataset.folder;
  if (!folder) return Promise.resolve(JSON.parse(document.getElementById(`bundle-${number}`).textContent));
  return new Promise((resolve, reject) => {
    const script = el("script", { src: `${encodeURIComponent(folder)}/${number}.js` });
    script.onload = script.onerror = () => {
      script.remove();
      if (arrived.has(number)) resolve(arrived.get(number));
      else reject(new Error(`${folder}/${number}.js could not be read. Keep the folder ${folder} beside this file.`));
      arrived.delete(number);
    };
    document.head.append(script);
  });
}

async function loadText([number, position]) {
  if (!bundles.has(number)) bundles.set(number, fetchBundle(number));
  return (await bundles.get(number))[position];
}

async function inflate(text) {
  const bytes = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

async function decodePatch(layer, { box, step, data, base }) {
  const [columns, rows] = [Math.ceil((box[2] - box[0]) / step), Math.ceil((box[3] - box[1]) / step)];
  const { channels, depth } = layer;
  const under = base && loadPatch(layer, { box, step, data: base });
  const samples = new (depth === 16 ? Uint16Array : Uint8Array)(await inflate(await loadText(data)));
  for (let row = 0, length = columns * channels; row < rows; row++) {
    for (let at = row * length + channels, end = (row + 1) * length; at < end; at++) {
      samples[at] += samples[at - channels];
    }
  }
  if (under) {
    const other = (await under).samples;
    for (let at = 0; at < samples.length; at++) samples[at] += other[at];
  }
  return { box, step, columns, rows, channels, depth, samples, drawn: new Map() };
}

function loadPatch(layer, patch) {
  const key = JSON.stringify([layer.channels, layer.depth, patch.box, patch.step, patch.data, patch.base]);
  const count = ((patch.box[2] - patch.box[0]) * (patch.box[3] - patch.box[1])) / patch.step ** 2;
  const entry = decoded.get(key) ?? { patch: decodePatch(layer, patch), bytes: count * (layer.channels + 4) };
  decoded.delete(key);
  decoded.set(key, entry);
  let bytes = 0;
  for (const [older, kept] of [...decoded].reverse()) {
    if ((bytes += kept.bytes) > KEPT_BYTES && kept !== entry) decoded.delete(older);
  }
  return entry.patch;
}

async function loadLayer(layer) {
  if (!layer?.patches.length) return undefined;
  return { ...layer, patches: await Promise.all(layer.patches.map((patch) => loadPatch(layer, patch))) };
}

/** The view's layers with their samples. One of which nothing is carried is undefined. */
async function loadLayers(view) {
  return Object.fromEntries(await Promise.all(LAYERS.map(async (name) => [name, await loadLayer(view[name])])));
}

/** The samples of one pixel, or undefined where the layer has none finer than `coarsest`. */
function sampleAt(layer, x, y, coarsest = 1) {
  const holds = ({ box, step }) => step <= coarsest && x >= box[0] && x < box[2] && y >= box[1] && y < box[3];
  const patch = layer?.patches.findLast(holds);
  if (!patch) return undefined;
  const [column, row] = [Math.floor((x - patch.box[0]) / patch.step), Math.floor((y - patch.box[1]) / patch.step)];
  const at = (row * patch.columns + column) * patch.channels;
  return [...patch.samples.subarray(at, at + patch.channels)];
}

const thumbnailWatcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      thumbnailWatcher.unobserve(target);
      target.load(target).then(
        (text) =>
          text
            ? target.append(el("img", { src: `data:image/jpeg;base64,${text}`, alt: "" }))
            : target.classList.add("blank"),
        (error) => (target.title = error.message),
      );
    }
  },
  { rootMargin: "400px" },
);

/** Loaded when it scrolls into sight. `load` gives a JPEG in base64, or nothing. */
function lazyThumbnail(load) {
  const frame = Object.assign(el("span.thumbnail"), { load });
  thumbnailWatcher.observe(frame);
  return frame;
}

function thumbnail(reference) {
  return reference ? lazyThumbnail(() => loadText(reference)) : el("span.thumbnail.blank");
}
