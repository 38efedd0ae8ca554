# Una serie storica breve, con un cambiamento strutturale.
language: it
data: enrolment.csv
response: maths
predictors: [first_year]
time: year
rows: {one: anno, many: anni}
variables:
  year: {label: l'anno}
  first_year: {label: le matricole, unit: studenti, step: 100}
  maths: {label: gli iscritti a matematica, unit: studenti}
study: {field: time_series}
