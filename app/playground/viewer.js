// The original and the result, side by side or overlaid, under one zoom.

import { byId } from "./dom.js";

const MARGIN = 12;
const STACKING_GAIN = 1.15; // one above the other only where that is clearly larger
const ZOOM_STEP = 1.5;
const LARGEST_SCALE = 48; // screen pixels for each of the image's
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const PAN_STEP = 60;

const stage = byId("stage");
const imageIn = (pane) => byId(pane).firstElementChild;
const pointers = new Map();
let zoom = 1; // 1 fits the pane
let centre = [0.5, 0.5]; // in fractions of the picture
let fit = 1;

/** Decode a picture out of sight, so that showing it does not flicker. */
export async function prepare(blob) {
  const image = new Image();
  image.src = URL.createObjectURL(blob.slice(0, blob.size, "image/png"));
  try {
    await image.decode();
  } finally {
    URL.revokeObjectURL(image.src);
  }
  return image;
}

/** Put a prepared picture, or none, in the pane "original" or "result". */
export function show(pane, image = Object.assign(new Image(), { hidden: true })) {
  const old = imageIn(pane);
  const resized = pane === "result" && !old.hidden && !sameSize(old, image);
  old.replaceWith(Object.assign(image, { alt: old.alt, draggable: false }));
  if (resized) zoom = 1;
  arrange();
}

const sameSize = (one, other) =>
  one.naturalWidth === other.naturalWidth && one.naturalHeight === other.naturalHeight;

function sizeShown() {
  const image = imageIn(imageIn("result").hidden ? "original" : "result");
  return [image.naturalWidth || 1, image.naturalHeight || 1];
}

function arrange() {
  const [original, result] = [imageIn("original"), imageIn("result")];
  // A plot or a contact sheet does not line up with the image.
  const alone = !result.hidden && !original.hidden && !sameSize(original, result);
  const mode = alone ? "result" : byId("modes").querySelector(":checked").value;
  const [width, height] = sizeShown();
  const fitting = (columns, rows) =>
    Math.min(
      (stage.clientWidth / columns - 2 * MARGIN) / width,
      (stage.clientHeight / rows - 2 * MARGIN) / height,
    );
  const stacked = fitting(1, 2) > STACKING_GAIN * fitting(2, 1);
  fit = mode !== "side" ? fitting(1, 1) : stacked ? fitting(1, 2) : fitting(2, 1);
  stage.dataset.mode = mode === "side" && stacked ? "stacked" : mode;
  stage.classList.toggle("zoomed", zoom > 1);
  stage.classList.toggle("blocky", fit * zoom >= 3);
  byId("modes").inert = alone;
  byId("blend").hidden = mode !== "overlaid";
  byId("zoom-fit").textContent = `${Math.round(100 * fit * zoom)}%`;

  const pane = byId("result");
  const drawn = [width * fit * zoom, height * fit * zoom];
  centre = [pane.clientWidth, pane.clientHeight].map((room, axis) => {
    const half = Math.min(0.5, (room / 2 - MARGIN) / drawn[axis]);
    return Math.min(Math.max(centre[axis], half), 1 - half);
  });
  for (const image of [original, result]) {
    image.style.width = `${drawn[0]}px`;
    image.style.translate = `${-100 * centre[0]}% ${-100 * centre[1]}%`;
  }
  pane.style.opacity = mode === "overlaid" ? byId("opacity").value : 1;
}

function pan(...pixels) {
  centre = sizeShown().map((length, axis) => centre[axis] - pixels[axis] / (length * fit * zoom));
}

/** Zoom, keeping still the point under the pointer, if there is one. */
function zoomBy(factor, pointer) {
  const pane = pointer?.target.closest(".pane")?.getBoundingClientRect();
  const x = pane ? pointer.clientX - pane.x - pane.width / 2 : 0;
  const y = pane ? pointer.clientY - pane.y - pane.height / 2 : 0;
  pan(-x, -y);
  zoom = Math.max(1, Math.min(zoom * factor, LARGEST_SCALE / fit));
  pan(x, y);
  arrange();
}

function onPointerMove(event) {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((one) => one !== event);
  const gap = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
  pan(
    (event.clientX - last.clientX) / pointers.size,
    (event.clientY - last.clientY) / pointers.size,
  );
  zoomBy(other ? gap(event) / gap(last) : 1, event);
}

function onKey(event) {
  const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 }[event.key];
  const direction = PAN_KEYS[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || (factor === undefined && !direction))
    return;
  event.preventDefault();
  if (direction) pan(...direction.map((sign) => sign * PAN_STEP));
  zoomBy(factor ?? 1);
}

stage.onpointerdown = (event) => {
  pointers.set(event.pointerId, event);
  event.target.closest(".pane")?.setPointerCapture(event.pointerId);
};
stage.onpointerup = stage.onpointercancel = (event) => pointers.delete(event.pointerId);
stage.onpointermove = onPointerMove;
stage.onkeydown = onKey;
stage.ondblclick = (event) => zoomBy(zoom > 1 ? 0 : 4, event);
stage.onwheel = (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 400)), event);
};
byId("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
byId("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
byId("zoom-fit").onclick = () => zoomBy(0);
byId("modes").onchange = byId("opacity").oninput = arrange;
new ResizeObserver(arrange).observe(stage);
