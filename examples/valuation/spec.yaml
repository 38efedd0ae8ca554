# Simulated data. A model that values new homes, and says how far off it is on sales that it has not seen.
title: How well can a home be valued? (simulated data)
data: sales.csv
response: log(price)
predictors: [log(floor_area), kind, district, age, station_km]
rows: {one: home, many: homes}
variables:
  price: {unit: €}
  floor_area: {unit: m²}
  age: {unit: years}
  station_km: {label: distance to the station, unit: km}
study: {goal: predict, sampling: random}
predict: new_homes.csv
