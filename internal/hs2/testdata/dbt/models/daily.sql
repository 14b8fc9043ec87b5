{{ config(materialized='incremental', incremental_strategy='insert_overwrite', partition_by=['dt']) }}
select count(*) * {{ var('factor', 1) }} as orders, dt from {{ ref('orders') }}
{% if is_incremental() %} where dt = 'd2' {% endif %}
group by dt
