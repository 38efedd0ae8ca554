# Simulated data. A hidden variable: hot days bring both.
title: Do ice-cream sales go with lifeguard rescues? (simulated data)
data: beach.csv
response: rescues
predictors: [ice_creams]
rows: {one: day, many: days}
variables:
  ice_creams: {label: ice-cream sales, unit: cones}
  temperature: {unit: °C}
study: {confounders: [temperature]}
