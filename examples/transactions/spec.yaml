# Simulated data. A till's orders are summed by week, joined to a second file, and turned into two ratios.
title: Do vouchers go with larger orders? (simulated data)
data:
  path: orders.csv
  tables: {campaigns: campaigns.csv}
  query: |
    WITH weekly AS (
      SELECT date_trunc('week', day) AS week, sum(paid) AS sales, count(*) AS orders
      FROM data GROUP BY ALL
    )
    SELECT * FROM weekly JOIN campaigns USING (week)
columns:
  basket: sales / orders
  voucher_rate: 100 * vouchers / orders
response: basket
predictors: [voucher_rate]
time: week
rows: {one: week, many: weeks, label: week}
variables:
  basket: {label: average order, unit: €}
  voucher_rate: {label: vouchers per 100 orders, step: 10}
