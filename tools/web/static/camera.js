// Fills a form's file field from the browser's camera, with live advice, and then sends the form.
// The form's data-camera says how many frames to take. Only the preview is mirrored.

import { api } from "./console.js";

const PACE = 200; // milliseconds between frames, at least
const BETWEEN_KEPT = 700; // milliseconds in which the hand can move
const POOR_FRAMES = 12; // in a row, before the camera itself is blamed
const STILL_FRAMES = 20; // of a hand that does not move, before one is taken all the same
const GIVE_UP = 120_000; // milliseconds: a camera that was forgotten is switched off
const LONGEST_SIDE = 1920;
const TROUBLES = {
  NotAllowedError: "The browser may not use the camera. Allow it in the address bar, and try again.",
  NotFoundError: "This computer has no camera.",
  NotReadableError: "Another program is using the camera.",
};
const POOR = "This camera shows too little of the skin's wrinkles, so it cannot enrol a palm in this light.";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, Math.max(0, ms)));

class Camera {
  constructor(form) {
    this.form = form;
    this.wanted = Number(form.dataset.camera);
    this.part = (name) => form.querySelector(`[data-part="${name}"]`);
    this.video = form.querySelector("video");
    this.canvas = document.createElement("canvas");
    this.run = null;
    this.part("start").addEventListener("click", () => form.reportValidity() && this.start());
    this.part("stop").addEventListener("click", () => this.stop("The camera is off."));
    this.part("lens").addEventListener("change", () => this.start());
    addEventListener("pagehide", () => this.stop("The camera is off."));
  }

  async start() {
    this.stop("Starting the camera…");
    this.part("trouble").hidden = true;
    const run = (this.run = { kept: [], poor: 0, still: 0, until: performance.now() + GIVE_UP });
    try {
      if (!navigator.mediaDevices) throw new Error("A browser gives its camera only to a console on HTTPS.");
      await this.open(run);
      while (this.run === run && run.kept.length < this.wanted) await this.step(run);
      if (this.run === run) this.send(run.kept);
    } catch (error) {
      if (this.run !== run) return;
      this.stop("The camera is off.");
      this.warn(TROUBLES[error.name] ?? error.message);
    }
  }

  async open(run) {
    const lens = this.part("lens");
    const which = lens.value ? { deviceId: { exact: lens.value } } : { facingMode: "environment" };
    const video = { width: { ideal: 1920 }, height: { ideal: 1080 }, ...which };
    run.stream = await navigator.mediaDevices.getUserMedia({ video });
    const [track] = run.stream.getVideoTracks();
    if (this.run !== run) return track.stop();
    this.video.srcObject = run.stream;
    await this.video.play();
    const { deviceId, facingMode } = track.getSettings();
    const devices = await navigator.mediaDevices.enumerateDevices();
    if (this.run !== run) return;
    const cameras = devices.filter((one) => one.kind === "videoinput");
    lens.replaceChildren(...cameras.map((one) => new Option(one.label, one.deviceId, false, one.deviceId === deviceId)));
    lens.hidden = cameras.length < 2;
    this.part("view").classList.toggle("mirrored", facingMode !== "environment");
    this.showRunning(true);
    this.part("stop").focus();
  }

  async step(run) {
    const began = performance.now();
    if (began > run.until) throw new Error("No usable palm was seen for two minutes.");
    const frame = await this.grab();
    const body = new FormData();
    body.append("image", frame, "frame.jpg");
    for (const { pose } of run.kept) body.append("kept", pose);
    const look = await api("POST", "/api/palms/look", body);
    if (this.run !== run) return;
    const isPoor = look.grade === "poor";
    if (look.grade) run.poor = isPoor ? run.poor + 1 : 0;
    if (run.poor === POOR_FRAMES) this.warn(POOR);
    run.still += look.usable && !isPoor;
    // A try does take a poor frame, once a better one has had its chance. An enrolment never does.
    const keep = isPoor ? this.wanted === 1 && run.poor >= POOR_FRAMES / 3 : look.keep || run.still >= STILL_FRAMES;
    if (keep) {
      run.kept.push({ frame, pose: look.pose });
      run.still = 0;
      this.part("trouble").hidden = true;
    }
    this.draw(look, run.kept.length);
    await pause(began + (keep && this.wanted > 1 ? BETWEEN_KEPT : PACE) - performance.now());
  }

  grab() {
    const { videoWidth: width, videoHeight: height } = this.video;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
    Object.assign(this.canvas, { width: width * scale, height: height * scale });
    this.canvas.getContext("2d").drawImage(this.video, 0, 0, this.canvas.width, this.canvas.height);
    return new Promise((resolve) => this.canvas.toBlob(resolve, "image/jpeg", 0.95));
  }

  draw(look, kept) {
    const outline = this.part("outline");
    const { videoWidth: width, videoHeight: height } = this.video;
    outline.ownerSVGElement.setAttribute("viewBox", `0 0 ${width} ${height}`);
    outline.setAttribute("points", (look.outline ?? []).map(([x, y]) => `${x * width},${y * height}`).join(" "));
    const isGood = look.usable && look.grade !== "poor";
    outline.classList.toggle("usable", isGood);
    this.count(kept);
    const more = this.wanted > 1 ? `Got ${kept} of ${this.wanted}. Lower the hand, and show it again.` : "Got it.";
    this.say(isGood ? more : (look.advice ?? "Too little detail: add light, and come closer."));
  }

  send(kept) {
    const files = new DataTransfer();
    kept.forEach(({ frame }, place) => files.items.add(new File([frame], `camera-${place + 1}.jpg`)));
    this.part("frames").files = files.files;
    this.stop("Got it. One moment…");
    this.count(kept.length);
    this.form.requestSubmit();
  }

  stop(words) {
    this.run?.stream?.getTracks().forEach((track) => track.stop());
    this.run = this.video.srcObject = null;
    this.part("outline").removeAttribute("points");
    this.showRunning(false);
    this.count(0);
    this.say(words);
  }

  showRunning(isRunning) {
    const hadFocus = document.activeElement === this.part("stop");
    this.form.classList.toggle("running", isRunning);
    this.part("start").hidden = isRunning;
    this.part("stop").hidden = !isRunning;
    if (hadFocus) this.part("start").focus();
  }

  count(kept) {
    this.form.querySelectorAll(".shots li").forEach((dot, place) => dot.classList.toggle("taken", place < kept));
  }

  /** A screen reader speaks each change, so the same words are not written twice. */
  say(words) {
    if (this.part("advice").textContent !== words) this.part("advice").textContent = words;
  }

  warn(words) {
    this.part("trouble").querySelector("strong").textContent = words;
    this.part("trouble").hidden = false;
  }
}

for (const form of document.querySelectorAll("form[data-camera]")) new Camera(form);
