// A click on a day of the year puts it into the form that adds a holiday.

const form = document.getElementById("add-holiday");
const year = document.querySelector(".year");

if (form) {
  year.classList.add("pickable");
  year.addEventListener("click", ({ target }) => {
    if (!target.dataset.day) return;
    year.querySelector(".picked")?.classList.remove("picked");
    target.classList.add("picked");
    form.elements.day.value = target.dataset.day;
    form.elements.name.focus();
  });
}
