# A report for each region, every week. The data is simulated: see simulate.py.
title: Does advertising go with sales? (simulated data)
data: sales.csv
response: sales
predictors: [advertising, "lag(advertising, 1)", price, season(week)]
time: week
each: region

# The plan has each store's advertising and price for the weeks to come.
forecast: {periods: 13, future: plan.csv}

variables:
  sales: {label: weekly sales, unit: €}
  advertising: {unit: €, step: 500}
  price: {unit: €}

rows: {one: store-week, many: store-weeks, label: store}
study: {unit: store, sampling: census, field: business}

# When one of these fails, the exit code is 3, and the job should not send the report on.
gates:
  verdict: caution
  min_rows: 100
  max_missing: 0.1
  signs: {advertising: positive}
  # For a live export, add these. The files here never change, so they would fail.
  # max_age: 10 days
  # new_data: true

history: history
output: {folder: out, formats: [html, pdf, json, md, junit]}
