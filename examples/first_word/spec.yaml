# A link that rests on a single child: the finding rewrites the headline.
title: Do early talkers score higher later on?
data: first_word.csv
response: score
predictors: [age]
rows: {one: child, many: children, label: child}
variables:
  age: {label: age at first word, unit: {one: month, many: months}}
  score: {label: aptitude score, unit: points}
study: {field: psychology}
