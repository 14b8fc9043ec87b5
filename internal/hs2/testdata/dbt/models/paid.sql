select * from {{ ref('orders') }} where amount is not null
