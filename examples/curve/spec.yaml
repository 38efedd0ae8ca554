# A curve, fitted as one. With `predictors: [x]` the report warns of the bend instead.
data: curve.csv
response: y
predictors: ["poly(x, 2)"]
