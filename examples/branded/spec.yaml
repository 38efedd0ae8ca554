# Simulated data. A logo, a colour, and a template that adds to ours.
title: Floor area and price (simulated data)
data: ../house_prices/houses.csv
response: log(price)
predictors: [log(floor_area)]
rows: {one: house, many: houses}
variables:
  price: {unit: £}
  floor_area: {unit: m²}
output: {logo: logo.svg, colour: "#7a2e63", templates: templates}
