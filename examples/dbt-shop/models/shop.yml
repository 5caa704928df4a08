sources:
  - name: raw
    tables: [{name: orders}, {name: customers}]

models:
  - name: stg_orders
    columns:
      - {name: id, data_tests: [unique]}
      - {name: amount, data_tests: [not_null]}
  - name: daily_revenue
    config: {meta: {owner: finance@example.com}}

exposures:
  - name: board_report
    type: dashboard
    owner: {email: board@example.com}
    depends_on: ["ref('revenue_report')"]
