# Three questions on one table, bound into index.pdf. The data is simulated: see simulate.py.
title: The web shop’s half year (simulated data)
author: Operations
data: orders.csv
time: day
rows: {one: order, many: orders}
variables:
  value: {label: order value, unit: €}
  discount: {unit: "%", step: 10}
  delivery_hours: {label: delivery time, unit: hours, step: 12}
  returned: {label: a return}
  items: {label: number of items}
commentary: >
  The contract with the budget courier ends in September. We propose to move its orders
  to the post, and to leave the discounts as they are.

questions:
  - title: Which courier is fastest?
    response: delivery_hours
    predictors: [courier, distance_km]
  - title: Do slow deliveries come back more often?
    response: returned
    predictors: [delivery_hours, items]
  - title: Do discounts go with larger orders?
    response: value
    predictors: [discount, items]
