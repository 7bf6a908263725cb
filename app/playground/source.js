// Where the image comes from: the picker, a drop, the clipboard, or a sample.

import { request } from "./api.js";
import { byId, element, titled } from "./dom.js";

/** Call `onImage(file)` for each image chosen, beginning with the first sample. */
export async function offerImages(onImage, onError) {
  let choices = 0;

  function choose(file, button) {
    if (!file) return;
    choices++;
    byId("file-name").textContent = file.name;
    for (const one of byId("samples").children) one.ariaPressed = String(one === button);
    onImage(file);
  }

  async function chooseSample(name, button) {
    const choice = ++choices;
    const blob = await (await request(`samples/${name}.png`)).blob();
    if (choice === choices) choose(new File([blob], `${name}.png`), button);
  }

  byId("file").onchange = ({ target }) => {
    choose(target.files[0]);
    target.value = ""; // so that the same file can be picked again once it has been edited
  };
  document.onpaste = (event) => choose(event.clipboardData.files[0]);
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    document.body.classList.remove("dropping");
    if (event.target.id === "field-mask" || !event.dataTransfer.files.length) return;
    event.preventDefault();
    choose(event.dataTransfer.files[0]);
  };

  for (const name of await (await request("samples")).json()) {
    const thumbnail = element("img", { src: `samples/${name}.png`, alt: titled(name) });
    const button = element("button", { type: "button", title: titled(name), name }, thumbnail);
    button.onclick = () => chooseSample(name, button).catch(onError);
    byId("samples").append(button);
  }
  if (!choices) byId("samples").firstElementChild.click();
}
