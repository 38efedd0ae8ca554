# Simulated data. The same measurement, taken twice.
title: Is the grip test reproducible? (simulated data)
data: grip.csv
response: second
predictors: [first]
rows: {one: person, many: people}
variables:
  first: {label: grip on day 1, unit: kg}
  second: {label: grip on day 2, unit: kg}
study: {design: test_retest}
