# Simulated data. Pupils of one school are alike, and small schools' averages are mostly luck.
title: How do entry scores and schools bear on results? (simulated data)
data: pupils.csv
response: exit_score
predictors: [entry_score]
model: {random: school}
rows: {one: pupil, many: pupils}
variables:
  exit_score: {label: exit score, unit: points}
  entry_score: {label: entry score, unit: points}
output: {rank_units: 4}
