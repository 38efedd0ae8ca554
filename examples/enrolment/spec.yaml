# Una serie storica breve, con un cambiamento strutturale.
language: it
data: enrolment.csv
response: maths
predictors: [first_year]
time: year
rows: {one: anno, many: anni}
variables:
  year: {label: l'anno}
  first_year: {label: le matricole, step: 100}
  maths: {label: il numero di iscritti a matematica}
study: {field: time_series}
