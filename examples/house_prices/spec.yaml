# Simulated data. Several predictors, logs and a category.
title: What goes with a higher house price? (simulated data)
data: houses.csv
response: log(price)
predictors: [log(floor_area), age, station_km, district]
rows: {one: house, many: houses}
variables:
  price: {unit: £}
  floor_area: {unit: m²}
  age: {unit: years}
  station_km: {label: distance to the station, unit: km}
study: {field: economics, sampling: random}
predict:
  - {floor_area: 95, age: 30, station_km: 1.5, district: Riverside}
