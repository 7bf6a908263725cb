// The playground: what is chosen, and what follows from each choice.

import { request } from "./api.js";
import { methodsIn } from "./catalogue.js";
import { byId, prose } from "./dom.js";
import { openCode, openDownloads } from "./exports.js";
import { Form } from "./form.js";
import { callFor } from "./outputs.js";
import { listLayers, listMethods, showFacts, showHalt, showProgress } from "./panels.js";
import { Runner } from "./runner.js";
import { offerImages } from "./source.js";
import * as viewer from "./viewer.js";

const FIRST_METHOD = "canny";
const FILE_FIELDS = ["page", "channel", "mask"]; // they belong to the image, whatever the method
const remembered = new Map(); // each method's other values

let methods, method, form, layer, image, shown, previewed;

const runner = new Runner({
  prepare: viewer.prepare,
  progress: showProgress,
  fail,
  show(answer) {
    shown = answer;
    viewer.show("result", answer.picture);
    form.showEstimates(answer.summary.parameters);
    showErrors([]);
    showFacts(answer);
    showProgress(null);
  },
  idle: () => (byId("stage").ariaBusy = "false"),
});

function run() {
  if (!image) return;
  showHalt(null);
  byId("stage").ariaBusy = "true";
  if (!method.slow) showProgress(null);
  runner.run({ method, image, values: form.values }, layer);
  preview();
}

/** Show the image as the server reads it, since a browser cannot show TIFF, HEIC or 16 bits. */
async function preview() {
  const { page = [], channel = [] } = form.values;
  const choice = JSON.stringify([page, channel]);
  if (previewed?.image === image && previewed.choice === choice) return;
  const mine = (previewed = { image, choice });
  const order = { method: methods.find((one) => !one.slow), image, values: { page, channel } };
  try {
    const picture = await viewer.prepare((await callFor(order, ["image.png"]))["image.png"]);
    if (mine === previewed) viewer.show("original", picture);
  } catch {
    if (mine === previewed) previewed = null; // the run itself says what is wrong
  }
}

function showErrors(errors) {
  const aboutImage = errors.find((one) => one.field === "image");
  byId("image-error").replaceChildren(...prose(aboutImage?.detail ?? ""));
  return Boolean(form?.showErrors(errors) || aboutImage);
}

function fail(error) {
  const placed = showErrors(error.errors ?? []);
  showProgress(null);
  showHalt(placed ? "Nothing was computed. See the note in red." : error.message, !placed);
}

function clearResult() {
  shown = null;
  viewer.show("result");
  showFacts(null);
  showErrors([]);
}

function onEdit(name, how) {
  // A hierarchy is cut by one field or the other.
  for (const other of method.cutFields.includes(name) ? method.cutFields : []) {
    if (other !== name && name in form.values) form.set(other, []);
  }
  const isLive = !method.slow || runner.hasSolved({ method, image, values: form.values });
  if (how !== (isLive ? "released" : "moved")) run();
}

function chooseMethod(chosen) {
  const entries = Object.entries(form?.values ?? {});
  const part = (ofFile) => entries.filter(([name]) => FILE_FIELDS.includes(name) === ofFile);
  remembered.set(method, part(false));
  [method, layer] = [chosen, chosen.layers[0]];
  history.replaceState(null, "", `#${method.name}`);
  const values = Object.fromEntries([...(remembered.get(method) ?? []), ...part(true)]);
  form = new Form(method, values, onEdit);
  listLayers(method.layers, (name) => {
    layer = name;
    run();
  });
  clearResult();
  run();
}

function chooseImage(file) {
  image = file;
  for (const name of FILE_FIELDS) form.set(name, []);
  form.showEstimates({});
  viewer.show("original");
  clearResult();
  run();
}

async function start() {
  methods = methodsIn(await (await request("openapi.json")).json());
  const named = (name) => methods.find((one) => one.name === name);
  chooseMethod(named(location.hash.slice(1)) ?? named(FIRST_METHOD));
  listMethods(methods, method, chooseMethod);
  await offerImages(chooseImage, fail);
}

byId("parameters").onsubmit = (event) => event.preventDefault();
byId("explain").onclick = ({ target }) => {
  target.ariaPressed = String(byId("fields").classList.toggle("explained"));
};
byId("reset").onclick = () => {
  for (const name of Object.keys(form.values)) form.set(name, []);
  run();
};
byId("cancel").onclick = () => {
  runner.stop();
  byId("stage").ariaBusy = "false";
  showProgress(null);
  showHalt("Canceled.");
  byId("retry").focus();
};
byId("retry").onclick = () => {
  runner.stop();
  if (image) run();
  else location.reload();
};
byId("open-code").onclick = () => openCode(shown);
byId("open-downloads").onclick = () => openDownloads(shown, runner);
addEventListener("pagehide", () => runner.stop());

start().catch(fail);
