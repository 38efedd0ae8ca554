# Simulated data. Each row is one page on one day: so many orders out of so many visitors.
title: Does the new page sell more? (simulated data)
data: visits.csv
response: orders
predictors: [page]
model: {trials: visitors}
rows: {one: daily total, many: daily totals}
variables:
  page: {reference: old page}
study: {design: experiment}
