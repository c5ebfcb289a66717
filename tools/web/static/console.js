// What every page has: confirmations, busy buttons, copying and the progress of a job.
// A page's own script imports `api`, `refresh` and `tell` from here.

const meta = (name, page = document) => page.querySelector(`meta[name="${name}"]`).content;
const byId = (id) => document.getElementById(id);
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const parsed = async (answer) => new DOMParser().parseFromString(await answer.text(), "text/html");
const paragraph = (text) => Object.assign(document.createElement("p"), { textContent: text });

function signInAgain() {
  location.assign(`/login?${new URLSearchParams({ next: meta("page") })}`);
}

/** Call the API as whoever is signed in. A failure throws an Error that has the `problem`. */
export async function api(method, path, body) {
  const headers = { "X-CSRF-Token": meta("csrf") };
  if (body !== undefined && !(body instanceof FormData || body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(path, { method, headers, body }).catch(() => {
    throw new Error("The console cannot be reached.");
  });
  if (response.status === 401) signInAgain();
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const text = answer ? [answer.message, answer.advice].join(" ").trim() : response.statusText;
  throw Object.assign(new Error(text), { problem: answer });
}

/** Show one message at the top of the page, in place of any others. */
export function tell(text, tone = "danger") {
  const notice = Object.assign(document.createElement("div"), { className: `notice ${tone}` });
  notice.append(paragraph(text));
  byId("messages").replaceChildren(notice);
}

let refreshing = null;
let isOutdated = false;

/**
 * Fetch this page again, and renew each element that has an id and `data-live`.
 * Calls made meanwhile are served by one more fetch. It rejects if the server does not answer.
 */
export function refresh() {
  isOutdated = true;
  refreshing ??= (async () => {
    try {
      while (isOutdated) {
        isOutdated = false;
        await renewLiveParts();
        await pause(0.15);
      }
    } finally {
      refreshing = null;
    }
  })();
  return refreshing;
}

async function renewLiveParts() {
  const response = await fetch(meta("page"), { headers: { "X-Refresh": "1" } });
  if (new URL(response.url).pathname === "/login") return signInAgain();
  if (!response.ok) throw new Error(response.statusText);
  const page = await parsed(response);
  for (const part of document.querySelectorAll("[data-live][id]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) renew(part, fresh);
  }
}

/** Change only what differs, so that focus, typing and a click in progress are not lost. */
function renew(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const isSame = old.nodeName === fresh.nodeName && old.id === fresh.id && old instanceof Element;
  // A form that is now about something else must not take the click that was meant for the old.
  if (!isSame || old.getAttribute("action") !== fresh.getAttribute("action")) {
    return old.replaceWith(fresh);
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || name === "aria-busy") continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  olds.forEach((child, place) => (freshes[place] ? renew(child, freshes[place]) : child.remove()));
  old.append(...freshes.slice(olds.length));
}

function isConfirmed(question, button) {
  const [dialog, yes] = [byId("confirm"), byId("confirm-yes")];
  byId("confirm-text").textContent = question;
  yes.textContent = button?.textContent.trim() || "Yes";
  yes.classList.toggle("danger", Boolean(button?.classList.contains("danger")));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

const loadedAt = Date.now();
const typedIn = new WeakSet();
document.addEventListener("input", (event) => event.target.form && typedIn.add(event.target.form));

/** Sending a form after its session has ended would lose what was typed. */
const mayHaveExpired = (form) => meta("csrf") && typedIn.has(form) && Date.now() - loadedAt > 60_000;

/** The CSRF token of whoever is signed in now. Without one, the page says why. */
async function currentToken() {
  const response = await fetch("/account", { headers: { "X-Refresh": "1" } }).catch(() => null);
  if (response?.ok && !response.redirected) return meta("csrf", await parsed(response));
  if (response?.redirected) {
    tell("You were signed out. What you typed is still here. ");
    const link = { href: "/account", target: "_blank", textContent: "Sign in, and then send it again." };
    byId("messages").querySelector("p").append(Object.assign(document.createElement("a"), link));
  } else tell("The console cannot be reached. What you typed is still here.");
  byId("messages").scrollIntoView({ block: "center" });
  return null;
}

/** Send the form as it was when the question was put, as a live page may change meanwhile. */
async function sendIfReady(form, button, question) {
  const copy = Object.assign(document.createElement("form"), { method: "post", hidden: true });
  copy.setAttribute("action", button?.getAttribute("formaction") ?? form.getAttribute("action"));
  copy.setAttribute("enctype", form.enctype);
  const fields = new FormData(form, button);
  copy.addEventListener("formdata", (event) => {
    for (const [name, value] of fields) event.formData.append(name, value);
  });
  if (question && !(await isConfirmed(question, button))) return;
  if (mayHaveExpired(form)) {
    const token = await currentToken();
    if (!token) return;
    fields.set("_csrf", token);
  }
  markBusy(button);
  document.body.appendChild(copy).submit();
}

function markBusy(button) {
  button?.setAttribute("aria-busy", "true");
  // A download, or a stopped request, leaves the page where it is.
  setTimeout(() => button?.removeAttribute("aria-busy"), 8000);
}

document.addEventListener("submit", (event) => {
  const [form, button] = [event.target, event.submitter];
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (button?.hasAttribute("aria-busy")) return event.preventDefault();
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (!question && !mayHaveExpired(form)) return markBusy(button);
  event.preventDefault();
  sendIfReady(form, button, question);
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(byId(button.dataset.copy).textContent);
  button.querySelector("span").textContent = "Copied";
});

async function watchJob(card) {
  const bar = card.querySelector("progress");
  for (;;) {
    await pause(0.4);
    const job = await api("GET", `/api/jobs/${card.dataset.job}`).catch((error) => error);
    if (job instanceof Error && !job.problem) {
      byId("job-task").textContent = job.message;
      continue;
    }
    if (job.state !== "running") return location.replace(meta("page"));
    if (job.task && byId("job-task").textContent !== job.task) byId("job-task").textContent = job.task;
    byId("job-count").textContent = job.total ? `${job.done} of ${job.total}` : "";
    if (job.total) Object.assign(bar, { max: job.total, value: job.done });
    else bar.removeAttribute("value");
    byId("job-notes").append(...job.notes.slice(byId("job-notes").children.length).map(paragraph));
  }
}

// The answer to a form has the form's address, and a reload would send the form again.
history.replaceState(null, "", meta("page") + location.hash);
document.querySelector("[data-failure]")?.focus();
document.querySelectorAll("[data-job]").forEach(watchJob);
