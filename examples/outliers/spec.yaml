# One outlier hides another.
data: outliers.csv
response: y
predictors: [x]
