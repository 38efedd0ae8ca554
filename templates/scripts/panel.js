// The panel for trying values. It repeats inference/prediction.py, on the model that inference/portable.py writes.
"use strict";
(() => {
  const panel = document.getElementById("panel");
  const { model, words } = JSON.parse(document.getElementById("panel-model").textContent);
  const inputs = [...panel.querySelectorAll("input, select")];
  const DAY = 864e5;

  const FORWARD = { "": (x) => x, log: Math.log, sqrt: Math.sqrt };
  const BACK = {
    "": (y) => y,
    log: (y) => Math.exp(Math.min(y, 300)),
    sqrt: (y) => Math.max(y, 0) ** 2,
    logit: (y) => 1 / (1 + Math.exp(-y)),
  };
  const back = (y) => model.per * BACK[model.transform](y);
  const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
  const times = (matrix, vector) => matrix.map((row) => dot(row, vector));
  const cross = (left, right) => left.flatMap((a) => right.map((b) => a * b));

  function columns(factor, values) {
    const value = values[factor.input];
    if (factor.levels) return factor.levels.map((code) => Number(code === value));
    const x = (FORWARD[factor.transform](value) - factor.centre) / factor.spread;
    if (!factor.knots) return Array.from({ length: factor.degree }, (_, i) => x ** (i + 1));
    const cube = (knot) => Math.max(x - knot, 0) ** 3;
    const inner = factor.knots.slice(0, -2);
    const [last, end] = factor.knots.slice(-2);
    const tail = (knot) => (cube(last) * (end - knot) - cube(end) * (last - knot)) / (end - last);
    return [x, ...inner.map((knot) => (cube(knot) - tail(knot)) / (end - inner[0]) ** 2)];
  }

  // Student's t, as a Chebyshev series in 1 / df.
  function critical(df) {
    const angle = Math.acos(Math.min((2 * model.t.least_df) / df - 1, 1));
    return dot(model.t.series, model.t.series.map((_, i) => Math.cos(i * angle)));
  }

  function halfWidth(covariance, direction) {
    const error = Math.sqrt(Math.max(dot(direction, times(covariance.matrix, direction)), 0));
    if (!covariance.moments) return error * covariance.critical;
    const length = Math.hypot(...direction) || 1;
    const unit = direction.map((value) => value / length);
    const pairs = unit.flatMap((a, i) => unit.slice(i).map((b) => a * b));
    const light = Math.max(1 - dot(covariance.heavy, pairs), 0);
    const squares = dot(pairs, times(covariance.moments, pairs)) + (3 * light ** 2) / covariance.light_rows;
    const df = Math.min(Math.max(1 / squares, covariance.least_df), covariance.df);
    const floor = df < covariance.sure_df ? Math.hypot(...direction) * model.classical_half_width : 0;
    return Math.max(error * critical(df), floor);
  }

  function spreadAt(row) {
    const { sd, spread } = model.scatter;
    if (!spread) return sd;
    const { knots, sds } = spread;
    const index = dot(row, spread.direction);
    const next = knots.findIndex((knot) => knot > index);
    const i = next < 0 ? knots.length - 2 : Math.max(next - 1, 0);
    const along = sds[i] + ((index - knots[i]) * (sds[i + 1] - sds[i])) / (knots[i + 1] - knots[i]);
    // Beyond the data it goes on widening, but never narrows.
    return next < 0 ? Math.max(along, sds[i + 1]) : next === 0 ? Math.max(along, sds[0]) : along;
  }

  function ranges(mean, row, direction, weight) {
    const classical = Math.hypot(...direction) * model.classical_half_width;
    const widest = Math.max(...model.covariances.map((one) => halfWidth(one, direction)));
    const half = widest < 1e-6 * classical ? classical : widest;
    if (!model.scatter) return { mean: [back(mean - half), back(mean + half)] };
    const sd = spreadAt(row) / Math.sqrt(weight);
    let [low, high] = model.scatter.quantiles.map((q) => back(mean + Math.sign(q) * Math.hypot(q * sd, half)));
    const floor = model.scatter.floor ?? -Infinity;
    const ceiling = model.scatter.ceiling ?? Infinity;
    if (high > floor) low = Math.max(low, floor);
    if (back(mean) < ceiling) high = Math.min(high, ceiling);
    return { mean: [back(mean - half), back(mean + half)], single: [low, high] };
  }

  function predict(values) {
    const within = (limits, value) => !limits || (limits[0] <= value && value <= limits[1]);
    const failing = (test) => words.inputs.filter((_, i) => !test(model.inputs[i], values[i]));
    const unusable = failing(
      (input, value) =>
        Number.isFinite(value) && input.transforms.every((name) => Number.isFinite(FORWARD[name](value))),
    );
    if (unusable.length) return { notes: unusable.map((input) => input.unusable) };
    const implausible = failing((input, value) => within(input.plausible, value));
    if (implausible.length) return { notes: implausible.map((input) => input.implausible) };

    const row = model.terms.flatMap((term) => term.map((factor) => columns(factor, values)).reduce(cross, [1]));
    const mean = model.offset + dot(row, model.coefficients);
    const estimate = back(mean);
    if (!within(model.plausible, estimate)) return { notes: [words.implausible] };
    const direction = times(model.to_basis, row);
    const notes = failing((input, value) => within(input.seen, value)).map((input) => input.outside);
    if (!notes.length && dot(direction, direction) > (model.max_leverage ?? Infinity)) notes.push(words.unseen_mix);
    const weight = values[model.weight] ?? 1;
    return { estimate, notes, ...(model.covariances && ranges(mean, row, direction, weight)) };
  }

  // To the decimals that the range supports, as in the report's own sentences.
  function written(value, range) {
    const half = range ? (range[1] - range[0]) / 2 : 0;
    const size = Math.floor(Math.log10(half));
    const supported = half > 1e-7 * Math.abs(value) ? (half / 10 ** size >= 3 ? 0 : 1) - size : words.places;
    const places = Math.min(supported, 20);
    const rounded = places < 0 ? Math.round(value / 10 ** -places) * 10 ** -places : value;
    const digits = { minimumFractionDigits: Math.max(places, 0), maximumFractionDigits: Math.max(places, 0) };
    const text = rounded.toLocaleString("en-US", { ...digits, useGrouping: words.grouped });
    return text.replace(/^-(?=[0.]*$)/, "").replace(/[.,-]/g, (mark) => words.marks[mark]);
  }

  // As data/notation/seasons.py has it.
  function placeIn({ cycle, counts }, time) {
    const date = new Date(time * DAY);
    if (cycle === "hour") return date.getUTCHours();
    if (cycle === "weekday") return (date.getUTCDay() + 6) % 7;
    const months = { days: date.getUTCMonth(), years: Math.floor(time * 12 + 0.075), months: Math.floor(time - 1) };
    return Math.floor((months[counts] % 12) / (cycle === "quarter" ? 3 : 1));
  }

  function show() {
    const read = (input) =>
      input.type.startsWith("date") ? input.valueAsNumber / DAY : parseFloat(input.value);
    for (const season of words.seasons) {
      inputs[season.input].disabled = true;
      inputs[season.input].value = season.codes[placeIn(season, read(inputs[season.date]))] ?? "";
    }
    const { estimate, mean, single, notes } = predict(inputs.map(read));
    const fill = (name, value, range) => {
      const element = document.getElementById(`panel-${name}`);
      if (!element) return;
      const exists = Math.abs(value) < 1e21;
      element.value = exists ? value : "";
      element.textContent = exists ? written(value, range) : "–";
    };
    fill("estimate", estimate, mean);
    for (const [name, range] of Object.entries({ mean, single })) {
      ["low", "high"].forEach((end, i) => fill(`${name}-${end}`, range?.[i], range));
    }
    document.getElementById("panel-notes").textContent = notes.join(" ");
  }

  panel.addEventListener("input", show);
  show();
  for (const element of document.querySelectorAll(".needs-script")) element.hidden = false;
})();
