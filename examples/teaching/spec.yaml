# Dati simulati. ANCOVA: tre metodi a confronto, a parità di punteggio iniziale.
title: Quale metodo di studio va meglio? (dati simulati)
language: it
data: classi.csv
response: finale
predictors: [metodo, iniziale]
rows: {one: studente, many: studenti}
variables:
  finale: {label: il punteggio finale, unit: punti}
  iniziale: {label: il punteggio iniziale, unit: punti}
  metodo: {label: il metodo, reference: Lezione}
study: {field: psychology}
