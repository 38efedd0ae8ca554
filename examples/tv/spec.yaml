# Six people only: the answer is clear, and the report still asks for care.
data: tv.csv
response: tv_time
predictors: [age]
rows: {one: person, many: people}
variables:
  age: {unit: {one: year, many: years}, plausible: [0, 110]}
  tv_time: {label: weekly TV time, unit: minutes}
study: {field: social}
predict: [{age: 50}, {age: 70}]
