// Says which hand each of a person's palms is. That takes too long for the page to wait for it.

import { api } from "./console.js";

const list = document.querySelector("[data-palms]");
for (const { number, side } of await api("GET", list.dataset.palms).catch(() => [])) {
  if (side) list.querySelector(`[data-palm="${number}"]`)?.append(`, ${side} hand`);
}
