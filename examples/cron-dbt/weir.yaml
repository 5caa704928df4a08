state: .weir
feeds:
  orders: {}
products:   # With no sink, a product is only a gate.
  category_sales:
    owner: analytics@example.com
    inputs: {orders: [category, amount]}
  revenue:
    owner: finance@example.com
    inputs: {orders: [amount]}
alerts:
  - webhook: ${ALERT_URL}
