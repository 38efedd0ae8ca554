# Simulated data, written by simulate.py. Twelve of 30 stores got self-checkouts, in three waves.
title: Did self-checkouts raise sales? (simulated data)
data: stores.csv
response: log(sales)
predictors: [self_checkout, discount]
time: week
study: {design: rollout, unit: store}
rows: {one: store-week, many: store-weeks}
variables:
  self_checkout: {label: self-checkouts}
  sales: {label: weekly sales, unit: €}
  discount: {unit: "%", step: 5}
