"use strict";
// Every text and position was worked out when the page was written; this only picks among them.
for (const slider of document.querySelectorAll(".slider")) {
  const read = (element, name) => JSON.parse(element.dataset[name]);
  const each = (selector, name) =>
    [...slider.querySelectorAll(selector)].map((element) => [element, read(element, name)]);
  const [input, output, badge, reset] = ["input", "output", ".badge", "button"].map((selector) =>
    slider.querySelector(selector),
  );
  const [stops, remarks, tones] = ["stops", "remarks", "tones"].map((name) => read(slider, name));
  const figures = each("[data-texts]", "texts");
  const plots = each("[data-cursor]", "cursor");
  const start = Number(input.defaultValue);

  const show = (stop) => {
    input.value = stop;
    input.setAttribute("aria-valuetext", stops[stop]);
    output.textContent = stops[stop];
    badge.textContent = remarks[stop];
    badge.className = `badge ${tones[stop]}`;
    reset.disabled = stop === start;
    for (const [figure, texts] of figures) figure.textContent = texts[stop];
    for (const [plot, points] of plots) {
      const cursor = plot.querySelector(".cursor");
      cursor.hidden = !points[stop];
      if (points[stop]) [cursor.style.left, cursor.style.top] = points[stop].map((at) => `${at}%`);
    }
  };

  for (const [plot, points] of plots) {
    const follow = (event) => {
      const box = plot.getBoundingClientRect();
      const distance = ([x, y]) =>
        Math.hypot(
          box.left + (x * box.width) / 100 - event.clientX,
          box.top + (y * box.height) / 100 - event.clientY,
        );
      const distances = points.map((point) => (point ? distance(point) : Infinity));
      show(distances.indexOf(Math.min(...distances)));
    };
    plot.addEventListener("click", follow);
    plot.addEventListener("mousemove", (event) => event.buttons && follow(event));
  }
  input.addEventListener("input", () => show(Number(input.value)));
  reset.addEventListener("click", () => show(start));
  addEventListener("beforeprint", () => show(start));
  input.hidden = reset.hidden = false;
  show(start);
}
