# Correlazione di Pearson e indice di Spearman, con ranghi a pari merito.
language: it
data: grades_tied.csv
response: statistics
predictors: [maths]
rows: {one: studente, many: studenti}
variables:
  maths: {label: il voto in matematica, unit: {one: punto, many: punti}, step: 1}
  statistics: {label: il voto in statistica, unit: {one: punto, many: punti}}
study: {field: psychology, sampling: convenience}
