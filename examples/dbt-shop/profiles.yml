shop:
  target: "{{ env_var('SHOP_TARGET', 'duckdb') }}"
  outputs:
    duckdb: {type: duckdb, path: shop.duckdb, schema: analytics}
    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', 'localhost') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER', 'shop') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', 'shop') }}"
      schema: analytics
