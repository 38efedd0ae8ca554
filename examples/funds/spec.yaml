# An unclear link is not "no link".
title: Do dearer funds return more?
data: funds.csv
response: return
predictors: [expenses]
rows: {one: fund, many: funds}
variables:
  expenses: {label: fees, unit: "%"}
  return: {label: returns, unit: "%"}
study:
  other_explanations: [Riskier funds may charge more and also return more in a good year.]
