// The parts of the page around the pictures: method and layer choices, progress, and figures.

import { brief, byId, element, prose, titled } from "./dom.js";

export function listMethods(methods, chosen, onChoice) {
  const option = (method) => {
    const radio = { type: "radio", name: "method", value: method.name, checked: method === chosen };
    const input = element("input", { ...radio, onchange: () => onChoice(method) });
    return element("label", { title: method.summary }, input, titled(method.name));
  };
  const families = [...new Set(methods.map((method) => method.family))].map((family) => {
    const members = methods.filter((method) => method.family === family);
    return element("div", { className: "segmented" }, members.map(option));
  });
  byId("methods").replaceChildren(...families);
  byId("methods").querySelector(":checked").scrollIntoView({ block: "nearest", inline: "center" });
}

export function listLayers(layers, onChoice) {
  const tabs = layers.map((layer) => {
    const tab = { type: "button", role: "tab", "aria-controls": "stage" };
    return element("button", tab, titled(layer.replace(".png", "")));
  });
  const mark = (chosen) =>
    tabs.forEach((tab, index) => {
      tab.ariaSelected = String(index === chosen);
      tab.tabIndex = index === chosen ? 0 : -1;
    });
  tabs.forEach((tab, index) => {
    tab.onclick = () => {
      mark(index);
      tab.focus();
      onChoice(layers[index]);
    };
    tab.onkeydown = ({ key }) => {
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
      if (next !== undefined) tabs.at(next % tabs.length).click();
    };
  });
  mark(0);
  byId("layers").replaceChildren(...tabs);
}

export function showProgress(stage, fraction) {
  byId("activity").hidden = !stage;
  byId("stage-name").textContent = stage ? titled(stage) : "";
  if (fraction) byId("progress").value = fraction;
  else byId("progress").removeAttribute("value");
}

/** Say why there is no new picture, or nothing. Meanwhile the old one is dimmed. */
export function showHalt(reason, canRetry = true) {
  byId("halted").hidden = !reason;
  byId("halt-reason").replaceChildren(...prose(reason ?? ""));
  byId("retry").hidden = !canRetry;
}

export function showFacts(answer) {
  const {
    image,
    solved_size: solved,
    region_count: regions,
    warnings = [],
  } = answer?.summary ?? {};
  const isReduced = solved && solved[0] * solved[1] < image.width * image.height;
  const facts = answer && {
    Image: `${image.width} × ${image.height}, ${image.channels} × ${image.type}`,
    "Solved at": isReduced && solved.join(" × "),
    Labels: regions?.toLocaleString("en"),
    Time: `${brief(Math.round(answer.milliseconds))} ms`,
  };
  const pairs = Object.entries(facts ?? {}).filter(([, value]) => value);
  byId("facts").replaceChildren(
    ...pairs.map(([name, value]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, value)),
    ),
  );
  byId("warnings").replaceChildren(
    ...warnings.map(({ detail }) => element("li", {}, prose(detail))),
  );
  byId("open-code").disabled = byId("open-downloads").disabled = !answer;
}
