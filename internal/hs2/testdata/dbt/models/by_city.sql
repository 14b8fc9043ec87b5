{{ config(materialized='table', file_format='parquet') }}
select city, sum(amount) as total from {{ ref('paid') }} group by city
