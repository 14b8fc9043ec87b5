CREATE DATABASE IF NOT EXISTS shop_raw;
CREATE DATABASE IF NOT EXISTS shop_clean;
CREATE DATABASE IF NOT EXISTS shop_summary;
CREATE DATABASE IF NOT EXISTS shop_report;

-- The files as they arrive.
CREATE EXTERNAL TABLE IF NOT EXISTS shop_raw.logs (line string) PARTITIONED BY (dt string)
LOCATION '${data}/logs';

CREATE EXTERNAL TABLE IF NOT EXISTS shop_raw.users (user_id bigint, country string, tier string)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
LOCATION '${data}/users';

-- Typed rows, without repeats, robots or torn lines.
CREATE TABLE IF NOT EXISTS shop_clean.events (
  event_id bigint, happened timestamp, user_id bigint, kind string, page string, channel string, browser string, items string)
PARTITIONED BY (dt string) STORED AS PARQUET TBLPROPERTIES ('parquet.compression' = 'SNAPPY');

CREATE TABLE IF NOT EXISTS shop_clean.order_items (event_id bigint, user_id bigint, sku string, quantity int, price decimal(10, 2))
PARTITIONED BY (dt string) STORED AS PARQUET;

-- A row for each visit, and for each user up to each day.
CREATE TABLE IF NOT EXISTS shop_summary.visits (
  user_id bigint, visit int, country string, seconds bigint, events bigint, pages array<string>, ordered boolean)
PARTITIONED BY (dt string) STORED AS ORC;

CREATE TABLE IF NOT EXISTS shop_summary.user_totals (user_id bigint, first_day string, last_day string, days int, spent decimal(16, 2))
PARTITIONED BY (dt string) STORED AS ORC;

-- What people read.
CREATE TABLE IF NOT EXISTS shop_report.traffic (dt string, country string, users bigint, visits bigint, conversion decimal(5, 4))
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t';

CREATE TABLE IF NOT EXISTS shop_report.best_sellers (place int, sku string, revenue decimal(16, 2))
PARTITIONED BY (country string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t';

CREATE TABLE IF NOT EXISTS shop_report.cohorts (first_day string, users bigint, returned bigint, spent decimal(16, 2))
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t';
