// A method's parameters as a form. A field that is left alone is not sent.

import { byId, element, prose, titled } from "./dom.js";
import { controlFor } from "./fields.js";

export class Form {
  #rows = new Map();

  /** `onChange(name, how)` is told when a value is "entered", or a slider "moved" or "released". */
  constructor(method, values, onChange) {
    byId("method-name").textContent = titled(method.name);
    byId("method-summary").replaceChildren(...prose(method.summary));
    const sections = method.sections.map(([title, names]) => {
      const rows = names.map((name) => this.#row(name, method.fields[name], onChange));
      if (!title) return element("div", {}, rows);
      const open = names.some((name) => name in values);
      return element("details", { open }, element("summary", {}, title), rows);
    });
    byId("fields").replaceChildren(...sections);
    for (const name of this.#rows.keys()) this.set(name, values[name] ?? []);
  }

  get values() {
    const all = [...this.#rows].map(([name, { control }]) => [name, control.read()]);
    return Object.fromEntries(all.filter(([, list]) => list.length));
  }

  set(name, list) {
    const { control, node } = this.#rows.get(name);
    control.write(list);
    node.classList.toggle("set", list.length > 0);
  }

  showEstimates(parameters) {
    for (const [name, { control }] of this.#rows) {
      control.hint?.(control.read().length ? undefined : parameters[name]);
    }
  }

  /** Put each error beside its field. Returns whether any of them had a field here. */
  showErrors(errors) {
    for (const [name, { node, error }] of this.#rows) {
      const detail = errors.find((one) => one.field === name)?.detail ?? "";
      error.replaceChildren(...prose(detail));
      byId(`field-${name}`).ariaInvalid = String(Boolean(detail));
      if (detail) node.closest("details")?.setAttribute("open", "");
    }
    const first = errors.find((one) => this.#rows.has(one.field));
    this.#rows.get(first?.field)?.error.scrollIntoView({ block: "nearest" });
    return Boolean(first);
  }

  #row(name, schema, onChange) {
    const id = `field-${name}`;
    const control = controlFor(id, schema);
    const error = element("p", { id: `${id}-error`, className: "error", role: "alert" });
    const label = element("label", { id: `${id}-label`, htmlFor: id }, titled(name));
    const clear = { type: "button", className: "quiet clear", "aria-label": `Reset ${name}` };
    clear.onclick = () => {
      this.set(name, []);
      byId(id).focus();
      onChange(name, "entered");
    };
    // A second paragraph repeats the unit and the default.
    const [words] = schema.description.split("\n\n");
    const unit = schema["x-unit"] && element("i", {}, ` Unit: ${schema["x-unit"]}.`);
    const node = element(
      "div",
      { className: "field" },
      element("div", { className: "title" }, label, element("button", clear, "×"), control.beside),
      control.below,
      error,
      element("p", { id: `${id}-help`, className: "help", title: words }, prose(words), unit),
    );
    for (const input of node.querySelectorAll("input, select")) {
      input.setAttribute("aria-describedby", `${id}-error ${id}-help`);
    }
    node.oninput = node.onchange = ({ type, target }) => {
      node.classList.toggle("set", control.read().length > 0);
      if (target.type === "range") onChange(name, type === "input" ? "moved" : "released");
      else if (type === "change") onChange(name, "entered"); // half-typed text would bring errors
    };
    this.#rows.set(name, { control, node, error });
    return node;
  }
}
