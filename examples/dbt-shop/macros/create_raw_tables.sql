{% macro create_raw_tables() %}
  {% call statement() %}
    create schema if not exists raw;
    create table if not exists raw.orders (
      id bigint, customer_id bigint, ordered_at timestamp, channel text, category text, amount numeric(12, 2),
      quantity integer, coupon text, is_test boolean, shipping json, note text);
    create table if not exists raw.customers (id bigint, name text, region text, tier text, joined date);
  {% endcall %}
  {% do adapter.commit() %}
{% endmacro %}
