# Simulated data. A survey with worded answers and skipped questions, and what matters most in it.
title: What matters most to our guests? (simulated data)
data: guests.csv
response: overall
predictors: [location, check_in, wait_minutes, staff, cleanliness, bed, quiet, wifi, breakfast, trip]
rows: {one: guest, many: guests}
variables:
  overall: {label: overall satisfaction}
  wait_minutes: {label: wait at the desk, unit: minutes}
  trip: {label: kind of trip}
  check_in: {label: check-in}
  wifi: {label: Wi-Fi}
study: {goal: rank}
model: {missing: impute}
