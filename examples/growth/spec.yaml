# Interpolazione, estrapolazione, e un'età per la quale non si dà alcuna cifra.
title: Quanto crescono i bambini tra i 18 e i 29 mesi?
language: it
data: growth.csv
response: height
predictors: [age]
rows: {one: rilevazione, many: rilevazioni}
variables:
  age: {label: l'età, unit: {one: mese, many: mesi}, plausible: [12, 48]}
  height: {label: l'altezza, unit: cm}
predict: [{age: 20.5}, {age: 32}, {age: 240}]
