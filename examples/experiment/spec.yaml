# Simulated data. Random assignment allows causal words, for the treatment alone.
title: Does the new drug lower blood pressure? (simulated data)
data: trial.csv
response: pressure_after
predictors: [treatment, pressure_before]
rows: {one: patient, many: patients}
variables:
  pressure_after: {label: final blood pressure, unit: mmHg, negligible: 2}
  pressure_before: {label: starting blood pressure, unit: mmHg}
  treatment: {reference: placebo}
study: {design: experiment, field: medicine}
output: {colour: "#0f6b5c", paper: Letter}
