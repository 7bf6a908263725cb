// Building the page. Text always goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

/** Make an element. Properties with a hyphen, and `role`, are set as attributes. */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** Turn the server's words into nodes, with `quoted` parts as code. */
export const prose = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

const SPELLINGS = { kmeans: "k-means", meanshift: "Mean shift" };

export const titled = (name) =>
  SPELLINGS[name] ??
  (name.length < 3 ? name : name[0].toUpperCase() + name.slice(1).replaceAll("_", " "));

/** Write a number, or a list of them, to three significant digits. */
export function brief(value) {
  if (Array.isArray(value)) return value.map(brief).join(", ");
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return String(isFraction ? Number(value.toPrecision(3)) : value);
}
