name: shop
profile: shop
models:
  shop:
    +materialized: table
flags:
  send_anonymous_usage_stats: false
