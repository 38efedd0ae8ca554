# Simulated data. A response of Yes and No is answered in chances.
title: Who leaves? (simulated data)
data: subscribers.csv
response: left
predictors: [contract, tenure_months, bill]
rows: {one: subscriber, many: subscribers, label: subscriber}
variables:
  left: {label: leaving}
  bill: {label: monthly bill, unit: €}
study: {compare: [Two year, Monthly]}
predict:
  - {contract: Monthly, tenure_months: 6, bill: 80}
output: {extremes: 10} # lists those most at risk, among the subscribers who have not left
