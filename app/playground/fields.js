// One control for each kind of field. Each has nodes to go `beside` and `below` its label,
// read() and write() of a list of values, and perhaps hint(), to show an estimate.

import { brief, element } from "./dom.js";

// Bounds are often too wide to slide over. A slider spans a few times the estimate, else these.
const HEADROOM = 3;
const USUAL_REACH = [
  [/^pixels integer/, 2000],
  [/^pixels/, 20],
  [/^fraction of full scale per pixel/, 0.1],
  [/^fraction/, 0.5],
];
const FEWEST_INTEGERS = 16;

export function controlFor(id, schema) {
  if (schema.format === "binary") return filePicker(id);
  if (schema.type === "boolean") return toggle(id, schema);
  if (schema.enum) return menu(id, schema);
  if (schema.items?.enum) return checkboxes(id, schema);
  return schema.items ? textBox(id, schema) : slider(id, schema);
}

function filePicker(id) {
  const input = element("input", { id, type: "file" });
  return {
    below: input,
    read: () => [...input.files],
    write(files) {
      const transfer = new DataTransfer();
      for (const file of files) transfer.items.add(file);
      input.files = transfer.files;
    },
  };
}

function toggle(id, schema) {
  const input = element("input", { id, type: "checkbox", role: "switch" });
  return {
    beside: input,
    read: () => (input.checked === schema.default ? [] : [String(input.checked)]),
    write: ([value = String(schema.default)]) => (input.checked = value === "true"),
  };
}

function menu(id, schema) {
  const unset = schema.default ?? "";
  const auto = unset === "" && new Option("auto", "");
  const select = element(
    "select",
    { id },
    auto,
    schema.enum.map((name) => new Option(name)),
  );
  return {
    beside: select,
    read: () => (select.value === unset ? [] : [select.value]),
    write: ([value = unset]) => (select.value = value),
    hint: (estimate) => auto && (auto.text = autoWords(estimate)),
  };
}

function checkboxes(id, schema) {
  const boxes = schema.items.enum.map((value) => element("input", { type: "checkbox", value }));
  const labels = boxes.map((box) => element("label", {}, box, box.value));
  const used = element("span", { className: "auto" });
  const group = { id, role: "group", className: "chips", "aria-labelledby": `${id}-label` };
  return {
    beside: used,
    below: element("div", group, labels),
    read: () => boxes.filter((box) => box.checked).map((box) => box.value),
    write: (values) => boxes.forEach((box) => (box.checked = values.includes(box.value))),
    hint: (estimate) => (used.textContent = estimate ? autoWords(estimate) : ""),
  };
}

function textBox(id, schema) {
  const placeholder = brief(schema.default ?? "auto");
  const input = element("input", { id, type: "text", placeholder, autocomplete: "off" });
  input.spellcheck = false;
  return {
    beside: input,
    read: () => (schema.items ? input.value.split(/[\s,]+/) : [input.value.trim()]).filter(Boolean),
    write: (values) => (input.value = values.join(", ")),
    hint: (estimate) => (input.placeholder = brief(schema.default ?? autoWords(estimate))),
  };
}

function slider(id, schema) {
  const box = textBox(id, schema);
  const range = element("input", {
    id: `${id}-slider`,
    type: "range",
    "aria-labelledby": `${id}-label`,
  });
  let typical = schema.default;

  function place() {
    const value = Number(box.read()[0] ?? typical ?? 0);
    const max = Math.min(schema.maximum, Math.max(reach(schema, typical), value || 0));
    range.hidden = !max;
    if (range.hidden) return;
    const step = schema.type === "integer" ? 1 : 10 ** Math.floor(Math.log10(max / 50));
    const min = brief(Math.ceil(schema.minimum / step) * step);
    Object.assign(range, { min, max, step: brief(step), value });
    paint();
  }

  function paint() {
    range.style.setProperty("--filled", (range.value - range.min) / (range.max - range.min));
  }

  range.addEventListener("input", () => {
    box.write([range.value]);
    paint();
  });
  box.beside.addEventListener("input", place);
  return {
    beside: box.beside,
    below: range,
    read: box.read,
    write(values) {
      box.write(values);
      place();
    },
    hint(estimate) {
      box.hint(estimate);
      if (box.read().length) return; // the scale must not change under a moving thumb
      typical = estimate ?? schema.default;
      place();
    },
  };
}

/** Return where a slider ends, or 0 if nothing suggests a scale. */
function reach(schema, typical) {
  if (schema.maximum === 1) return 1;
  const counts = schema.type === "integer" && schema.minimum > 0 ? FEWEST_INTEGERS : 0;
  if (typical > 0) return Math.max(roundUp(HEADROOM * typical), counts);
  const kind = `${schema["x-unit"]} ${schema.type}`;
  return USUAL_REACH.find(([pattern]) => pattern.test(kind))?.[1] ?? counts;
}

function roundUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return Number(brief(decade * [1, 2, 5, 10].find((factor) => factor * decade >= value)));
}

const autoWords = (estimate) => (estimate == null ? "auto" : `auto: ${brief(estimate)}`);
