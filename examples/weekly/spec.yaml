# A report for each region, every week. The data is simulated: see simulate.py.
title: Does advertising go with sales? (simulated data)
data: sales.csv
response: sales
predictors: [advertising, price]
time: week
each: region

variables:
  sales: {label: weekly sales, unit: €}
  advertising: {unit: €, step: 500}
  price: {unit: €}

rows: {one: store-week, many: store-weeks, label: store}
study: {sampling: census, field: business}

# When one of these fails, the exit code is 3, and the job should not send the report on.
gates:
  verdict: caution
  min_rows: 100
  max_missing: 0.1
  signs: {advertising: positive}

history: history
output: {folder: out, formats: [html, pdf, json, md, junit]}
