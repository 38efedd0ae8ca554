# A pay audit, with the people furthest below expectation. The data is simulated: see simulate.py.
title: Are women paid less? (simulated data)
data: staff.csv
response: log(salary)
predictors: [sex, grade, service_years]
rows: {one: employee, many: employees, label: employee}
variables:
  salary: {unit: €}
  grade: {levels: [Assistant, Associate, Senior, Manager]}
  service_years: {label: length of service, unit: years}
study: {compare: [Men, Women], sampling: census}
output: {extremes: 10, formats: [html, pdf, json, rows, xlsx]}
