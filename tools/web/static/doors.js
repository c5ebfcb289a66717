// Keeps a page about doors up to date, and says so when it cannot.

import { refresh } from "/static/console.js";

const RETRY = 3000; // milliseconds
const MINUTE = 60_000; // "Today" and the end of a hold change with no event
const showLost = (isLost) => (document.getElementById("connection-lost").hidden = !isLost);
let stream = null;

function update() {
  refresh().then(
    () => showLost(stream?.readyState === EventSource.CLOSED),
    () => showLost(true),
  );
}

// A browser allows a server six connections, so a tab that is out of sight gives up its own.
function listen() {
  stream?.close();
  if (document.hidden) return;
  const opened = (stream = new EventSource("/api/stream"));
  for (const name of ["open", "event", "door", "attention"]) opened.addEventListener(name, update);
  opened.addEventListener("error", () => {
    opened.close();
    update();
    setTimeout(() => stream === opened && listen(), RETRY);
  });
}

document.addEventListener("visibilitychange", listen);
setInterval(() => document.hidden || update(), MINUTE);
listen();
