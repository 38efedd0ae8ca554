# Le righe hanno un nome, e l'intercetta non ha significato.
language: it
data: cars.csv
response: price
predictors: [weight]
rows: {one: auto, many: auto, label: model}
variables:
  weight: {label: il peso, unit: kg, step: 100}
  price: {label: il prezzo}
