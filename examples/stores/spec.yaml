# Simulated data. Stores in richer areas charge more and sell more, so only a store's own changes tell.
title: Do higher prices cost sales? (simulated data)
data: sales.csv
response: log(packs)
predictors: [log(price), display]
time: week
model: {within: [store, week]}
rows: {one: store-week, many: store-weeks}
variables:
  packs: {label: sales, unit: packs}
  price: {unit: €}
predict:
  - {price: 4.2, display: aisle, store: S07}
  - {price: 4.2, display: aisle}
