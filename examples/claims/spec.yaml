# Simulated data. Policies ran for different times, so claims are counted per year insured.
title: Where are claims most frequent? (simulated data)
data: policies.csv
response: claims
predictors: [area, age]
model: {exposure: years}
rows: {one: policy, many: policies}
variables:
  area: {levels: [Country, Town, City]}
  age: {label: driver's age, unit: years}
  years: {label: time insured, unit: years}
predict:
  - {area: City, age: 22, years: 3}
