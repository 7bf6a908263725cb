// The methods, their fields and their outputs, as the OpenAPI document describes them.

// labels.png holds label numbers, which look black.
const NOT_FOR_VIEWING = ["image.png", "labels.png"];

export function methodsIn(openapi) {
  const operations = Object.entries(openapi.paths).flatMap(([path, verbs]) =>
    Object.values(verbs).map((operation) => ({ ...operation, path })),
  );
  const cutFields = operations
    .find((operation) => operation.operationId === "get_output")
    .parameters.filter((parameter) => parameter.in === "query")
    .map((parameter) => parameter.name);
  const methods = operations
    .filter((one) => one["x-runs-in"])
    .map((one) => describe(one, cutFields));
  for (const method of methods) method.sections = sectionsOf(method, methods);
  return methods;
}

function describe(operation, cutFields) {
  const form = operation.requestBody.content["multipart/form-data"].schema.properties;
  const { image, output, ...fields } = form;
  const outputs = output.items.enum;
  const first = output.default[0].replace(/\.\w+$/, ".png");
  const pictures = outputs.filter(
    (name) => name.endsWith(".png") && !NOT_FOR_VIEWING.includes(name),
  );
  return {
    name: operation.operationId,
    family: operation.tags[0],
    summary: operation.summary,
    path: operation.path.slice(1), // relative, so that it works under a path prefix
    slow: operation["x-runs-in"] === "worker",
    fields,
    outputs,
    layers: [...new Set([first, ...pictures])],
    cutFields: cutFields.every((name) => name in fields) ? cutFields : [],
  };
}

/** Part a method's own fields from those that its family shares, and those that all share. */
function sectionsOf(method, methods) {
  const segmentations = methods.filter((one) => one.outputs.includes("labels.png"));
  const inAll = (group, name) => group.every((one) => name in one.fields);
  const sections = { "": [], Regions: [], Input: [] };
  const seedLast = Object.keys(method.fields).sort((a, b) => (a === "seed") - (b === "seed"));
  for (const name of seedLast) {
    const title = inAll(methods, name) ? "Input" : inAll(segmentations, name) ? "Regions" : "";
    sections[title].push(name);
  }
  return Object.entries(sections).filter(([, names]) => names.length);
}
