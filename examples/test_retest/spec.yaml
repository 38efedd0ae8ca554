# Simulated data. The same measurement, taken twice.
title: Is the grip test reproducible? (simulated data)
data: grip.csv
response: second
predictors: [first]
rows: {one: person, many: people}
variables:
  first: {label: the first grip test, unit: kg}
  second: {label: the second grip test, unit: kg}
study: {design: test_retest}
