// A week as a calendar. It edits a text field that holds hours as the server writes them:
// "Mon,Tue 08:00-12:00,13:00-17:00; holidays 00:00-24:00", "always" or "never".

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday", "Holidays"];
const WORDS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "holidays"];
const HOLIDAYS = 7;
const DAY = 1440;
const SNAP = 15; // minutes, for dragging. Typed times keep every minute.
const GRIP = 10; // pixels from a bar's end within which a drag moves that end
const LONGEST_NIGHT = 16 * 60; // a longer span across midnight is shown as two

const two = (number) => String(number).padStart(2, "0");
const clock = (minute) => `${two(Math.floor(minute / 60))}:${two(minute % 60)}`;
const minuteOf = (text) => 60 * text.slice(0, 2) + 1 * text.slice(3, 5);

// A week is eight lists of spans. A span's end is past DAY if it runs into the next day.

function read(text) {
  const week = DAYS.map(() => []);
  for (const rule of ["", "always", "never"].includes(text) ? [] : text.split("; ")) {
    const [, days, spans] = rule.match(/^(\S+) ((?:\d\d:\d\d-\d\d:\d\d,?)+)$/) ?? [];
    if (!days?.split(",").every((word) => WORDS.includes(word))) return null;
    for (const word of days.split(",")) {
      for (const span of spans.split(",")) {
        const [start, end] = span.split("-").map(minuteOf);
        if (end <= start) return null;
        week[WORDS.indexOf(word)].push({ start, end });
      }
    }
  }
  for (let day = 0; day < HOLIDAYS; day++) {
    const [evening, next] = [week[day].at(-1), week[(day + 1) % HOLIDAYS]];
    const isNight = evening?.end === DAY && next[0]?.start === 0;
    if (isNight && DAY - evening.start + next[0].end <= LONGEST_NIGHT) evening.end += next.shift().end;
  }
  return week;
}

function merged(spans) {
  const joined = [];
  for (const { start, end } of [...spans].sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

// What lies between a day's two midnights, with the rest of the night before.
function within(week, day) {
  const before = day === HOLIDAYS ? [] : week[(day + HOLIDAYS - 1) % HOLIDAYS];
  return merged([
    ...before.filter(({ end }) => end > DAY).map(({ end }) => ({ start: 0, end: end - DAY })),
    ...week[day].map(({ start, end }) => ({ start, end: Math.min(end, DAY) })),
  ]);
}

function write(week) {
  const rules = new Map();
  WORDS.forEach((word, day) => {
    const spans = within(week, day).map(({ start, end }) => `${clock(start)}-${clock(end)}`).join();
    if (spans) rules.set(spans, [...(rules.get(spans) ?? []), word]);
  });
  return [...rules].map(([spans, days]) => `${days} ${spans}`).join("; ") || "never";
}

function say({ start, end }) {
  if (start === 0 && end === DAY) return "All day";
  return `${clock(start)}–${end > DAY ? `${clock(end - DAY)} next day` : clock(end)}`;
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function button(text, onclick, label = null) {
  return make("button", { type: "button", className: "week-button", onclick, ariaLabel: label }, text);
}

class Calendar {
  constructor(root, week) {
    this.week = week;
    this.field = root.querySelector("[data-hours]");
    this.always = root.querySelector("[data-always]");
    this.opened = null;
    this.rows = DAYS.map((_, day) => this.makeRow(day));
    const marks = [0, 6, 12, 18, 24].map((hour) => make("span", {}, `${two(hour)}:00`));
    const scale = make("div", { className: "week-scale", ariaHidden: "true" }, ...marks);
    this.grid = make("div", { className: "week" }, scale, ...this.rows.map(({ row }) => row));
    root.querySelector("[data-as-text]").hidden = true;
    root.querySelector("[data-as-calendar]").hidden = false;
    root.querySelector("[data-week]").append(this.grid);
    this.body = root.querySelector("[data-week]");
    if (this.always) this.always.checked = this.field.value === "always";
    this.always?.addEventListener("change", () => this.changed());
    this.draw();
  }

  makeRow(day) {
    const track = make("div", { className: "week-track", ariaHidden: "true" });
    const summary = make("button", { type: "button", className: "week-summary" });
    const editor = make("div", { className: "week-editor", role: "group", ariaLabel: DAYS[day] });
    const name = make("span", { className: "week-day", ariaHidden: "true" }, DAYS[day]);
    summary.onclick = () => this.open(this.opened === day ? null : day);
    track.onpointerdown = (event) => this.drag(day, track, event);
    const row = make("div", { className: "week-row" }, name, track, summary, editor);
    return { row, track, summary, editor };
  }

  draw() {
    this.body.hidden = Boolean(this.always?.checked);
    this.rows.forEach(({ track, summary, editor }, day) => {
      const bars = within(this.week, day).map(({ start, end }) => {
        const bar = make("span", { className: "week-bar" });
        bar.style.left = `${(100 * start) / DAY}%`;
        bar.style.width = `${(100 * (end - start)) / DAY}%`;
        return bar;
      });
      track.replaceChildren(...bars);
      const spill = bars.length ? "Night before" : "None";
      summary.textContent = merged(this.week[day]).map(say).join(", ") || spill;
      summary.classList.toggle("none", !this.week[day].length);
      summary.ariaLabel = `${DAYS[day]}: ${summary.textContent}`;
      summary.ariaExpanded = this.opened === day;
      editor.hidden = this.opened !== day;
    });
  }

  changed() {
    if (this.always?.checked) this.open(null); // a hidden time that is invalid would stop the form
    this.field.value = this.always?.checked ? "always" : write(this.week);
    this.field.dispatchEvent(new Event("input", { bubbles: true }));
    this.draw();
  }

  // Show one day's times as fields, or none.
  open(day) {
    this.opened = day;
    this.rows.forEach(({ editor }) => editor.replaceChildren());
    if (day !== null) {
      const spans = this.week[day];
      const copy = (days) => () => {
        days.forEach((other) => (this.week[other] = merged(this.week[day])));
        this.changed();
      };
      const actions = [
        button("Add hours", () => this.add(day)),
        button("All day", () => this.replace(day, [{ start: 0, end: DAY }])),
        button("Copy to Mon–Fri", copy([0, 1, 2, 3, 4].filter((other) => other !== day))),
        button("Copy to Mon–Sun", copy([0, 1, 2, 3, 4, 5, 6].filter((other) => other !== day))),
      ];
      this.rows[day].editor.append(
        ...spans.map((span) => this.makeFields(day, span)),
        make("div", { className: "week-actions" }, ...actions),
      );
    }
    this.draw();
  }

  replace(day, spans) {
    this.week[day] = spans;
    this.open(day);
    this.changed();
    const { editor } = this.rows[day];
    (editor.querySelector(".week-span:nth-last-child(2) input") ?? editor.querySelector("button")).focus();
  }

  add(day) {
    const last = merged(this.week[day]).at(-1);
    const start = last && last.end <= DAY - 120 ? last.end + 60 : 9 * 60;
    this.replace(day, [...this.week[day], { start, end: last ? start + 60 : 17 * 60 }]);
  }

  makeFields(day, span) {
    const time = (minute) => make("input", { type: "time", required: true, value: clock(minute % DAY) });
    const [from, to] = [time(span.start), time(span.end)];
    const note = make("span", { className: "week-note", role: "status" });
    const explain = () => (note.textContent = to.validationMessage || (span.end > DAY ? "next day" : ""));
    from.oninput = to.oninput = () => {
      if (!from.value || !to.value) return;
      const start = minuteOf(from.value);
      const end = minuteOf(to.value) + (minuteOf(to.value) <= start ? DAY : 0);
      let fault = "";
      if (start && end === start + DAY) fault = "The start and the end are the same.";
      else if (day === HOLIDAYS && end > DAY) fault = "Hours on holidays end by midnight.";
      to.setCustomValidity(fault);
      if (!fault) Object.assign(span, { start, end });
      explain();
      this.changed();
    };
    explain();
    const without = () => this.replace(day, this.week[day].filter((other) => other !== span));
    const labels = [make("label", {}, "From", from), make("label", {}, "To", to)];
    return make("div", { className: "week-span" }, ...labels, button("Remove", without), note);
  }

  // Dragging across free time adds hours, and dragging a bar's end moves it. A tap opens the day.
  drag(day, track, down) {
    if (this.field.matches(":disabled") || down.button) return;
    const box = track.getBoundingClientRect();
    const place = (minute) => box.left + (minute / DAY) * box.width;
    const minuteAt = ({ clientX }) =>
      Math.max(0, Math.min(DAY, Math.round((((clientX - box.left) / box.width) * DAY) / SNAP) * SNAP));
    const near = (minute) => Math.abs(place(minute) - down.clientX) <= GRIP;
    const before = this.week[day];
    const held = before.find(({ start, end }) => near(start) || (end <= DAY && near(end)));
    const anchor = held ? (near(held.start) ? held.end : held.start) : minuteAt(down);
    let moved = false;
    const finish = (spans) => {
      track.onpointermove = track.onpointerup = track.onpointercancel = null;
      this.week[day] = spans;
      this.open(moved ? this.opened : day);
      if (moved) this.changed();
    };
    track.setPointerCapture(down.pointerId);
    track.onpointermove = (event) => {
      if (!(moved ||= Math.abs(event.clientX - down.clientX) > 4)) return;
      const [start, end] = [anchor, minuteAt(event)].sort((a, b) => a - b);
      const drawn = start < Math.min(end, DAY) ? [{ start, end }] : [];
      this.week[day] = [...before.filter((span) => span !== held), ...drawn];
      this.draw();
    };
    track.onpointerup = () => finish(merged(this.week[day]));
    track.onpointercancel = () => {
      moved = true; // the page was scrolled, which is no tap
      finish(before);
    };
  }
}

for (const root of document.querySelectorAll("[data-calendar]")) {
  const week = read(root.querySelector("[data-hours]").value);
  if (week) new Calendar(root, week); // otherwise the text stays, so that nothing typed is lost
}
