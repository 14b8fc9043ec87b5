-- Rides of a taxi firm. Each statement may depend on those above it, but on no state of a session.

-- query select_constant
SELECT 1;
-- query set
SET hive.exec.compress.output=false;
-- query use
USE default;
-- query create_database
CREATE DATABASE archive;
-- query create_table
CREATE TABLE rides (id BIGINT, rider INT, city STRING, km DOUBLE, fare DECIMAL(9,2), started TIMESTAMP, note STRING, link STRING,
    detail STRING, stops ARRAY<STRING>, extras MAP<STRING,INT>, car STRUCT<make:STRING,seats:INT>) PARTITIONED BY (dt STRING) STORED AS PARQUET;
-- query insert_dynamic
INSERT OVERWRITE TABLE rides PARTITION (dt)
SELECT id, pmod(h, ${last_ride} * 10), elt(1 + h % 6, 'Oslo', 'Łódź', '大阪', 'Quito', 'Accra', 'Perth'), h % 40009 / 1000, h % 9973 / 100,
    CAST(from_unixtime(1700006400 + d * 86400 + h % 86400) AS TIMESTAMP), IF(h % 9 = 0, NULL, concat('Gate ', h % 977, ', ask for ', hex(h))),
    concat('https://r', h % 31, '.example.com/ride/', id, '?promo=p', h % 211), concat('{"tip":', h % 17, ',"pay":{"by":"card', h % 5, '"}}'),
    split(concat('s', h % 503, ',s', h % 89, ',s', h % 7), ','), map('bags', CAST(h % 4 AS INT), 'pets', CAST(h % 2 AS INT)),
    named_struct('make', concat('m', h % 23), 'seats', CAST(2 + h % 5 AS INT)), date_add('2023-11-15', d)
FROM (SELECT d, d * 1000000L + r AS id, crc32(concat(${seed}, ':', d, ':', r)) AS h
    FROM (SELECT posexplode(split(space(${last_day}), ' ')) AS (d, x)) days
    LATERAL VIEW posexplode(split(space(${last_ride}), ' ')) each AS r, y) t;
-- query create_as_select
CREATE TABLE riders STORED AS ORC AS SELECT rider, count(*) AS rides, sum(fare) AS spent, max(city) AS home FROM rides GROUP BY rider;
-- query create_like
CREATE TABLE archive.rides LIKE rides;
-- query insert_static
INSERT OVERWRITE TABLE archive.rides PARTITION (dt = '2023-01-01')
SELECT id, rider, city, km, fare, started, note, link, detail, stops, extras, car FROM rides WHERE dt = '2023-11-16';
-- query insert_values
INSERT INTO riders VALUES (-1, 0, 0, 'Oslo'), (-2, 0, 0, 'Perth');
-- query overwrite_itself
INSERT OVERWRITE TABLE riders SELECT * FROM riders WHERE rider >= 0;
-- query create_bucketed
CREATE TABLE fares (id BIGINT, fare DECIMAL(9,2)) CLUSTERED BY (id) SORTED BY (id) INTO 16 BUCKETS STORED AS ORC;
-- query create_external
CREATE EXTERNAL TABLE notes (id BIGINT, note STRING) PARTITIONED BY (dt STRING) LOCATION 'file://${data}/notes';
-- query multi_insert
FROM rides INSERT OVERWRITE TABLE fares SELECT id, fare INSERT OVERWRITE TABLE notes SELECT id, note, dt WHERE note IS NOT NULL;
-- query export
INSERT OVERWRITE DIRECTORY 'file://${data}/export' ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' SELECT id, city, km, started, link FROM rides;
-- query export_json
INSERT OVERWRITE DIRECTORY 'file://${data}/json' STORED AS JSONFILE SELECT id, city, stops, car FROM rides;

-- query first_rows
SELECT * FROM rides LIMIT 10;
-- query one_row
SELECT * FROM rides WHERE id = 1000003;
-- query fetch_flat
SELECT id, rider, city, km, fare, started, note FROM rides;
-- query fetch_nested
SELECT stops, extras, car FROM rides;
-- query count
SELECT count(*) FROM rides;
-- query group
SELECT dt, city, count(*), avg(km), sum(fare) FROM rides GROUP BY dt, city;
-- query cube
SELECT city, car.make, extras['bags'], sum(fare) FROM rides GROUP BY city, car.make, extras['bags'] WITH CUBE;
-- query distinct
SELECT city, count(DISTINCT rider), count(DISTINCT note) FROM rides GROUP BY city;
-- query join
SELECT home, sum(fares.fare) FROM rides JOIN riders USING (rider) LEFT JOIN fares USING (id) GROUP BY home;
-- query subquery
SELECT count(*) FROM rides r WHERE fare > (SELECT avg(fare) FROM rides o WHERE o.rider = r.rider) AND rider IN (SELECT rider FROM riders WHERE rides > 9);
-- query set_operators
SELECT count(*) FROM (SELECT id FROM rides EXCEPT SELECT id FROM notes UNION SELECT id FROM fares WHERE fare > 99) t;
-- query sort
SELECT id FROM rides ORDER BY city, km DESC, id;
-- query window
SELECT max(gap), max(total) FROM (SELECT km - lag(km) OVER w AS gap, sum(fare) OVER w AS total FROM rides WINDOW w AS (PARTITION BY rider ORDER BY started, id)) t;
-- query lateral_view
SELECT stop, count(*) FROM rides LATERAL VIEW explode(stops) t AS stop GROUP BY stop;
-- query sample
SELECT count(*) FROM fares TABLESAMPLE (BUCKET 3 OUT OF 16);
-- query virtual_columns
SELECT INPUT__FILE__NAME, max(BLOCK__OFFSET__INSIDE__FILE) FROM notes GROUP BY INPUT__FILE__NAME;
-- query path_text
SELECT `_c1`, max(`_c3`), sum(`_c2`) FROM 'file://${data}/export' GROUP BY `_c1`;
-- query path_json
SELECT count(*), max(INPUT__FILE__NAME) FROM (SELECT *, INPUT__FILE__NAME FROM 'file://${data}/json') t;

-- query operators_and_casts
SELECT max(CASE WHEN km > 20 THEN fare * 2 ELSE fare / 3 END), max(CAST(km AS STRING)), sum(CAST(fare AS INT) % 7) FROM rides;
-- query mathematics
SELECT sum(round(sqrt(km) * ln(1 + km), 2)), max(pow(km, 1.5)), sum(floor(fare)) FROM rides;
-- query dates
SELECT max(date_format(started, 'yyyy-MM-dd HH')), sum(datediff(started, '2020-01-01')), max(from_utc_timestamp(started, 'Asia/Tokyo')),
    max(months_between(started, '2020-01-31')), max(unix_timestamp(dt, 'yyyy-MM-dd')) FROM rides;
-- query strings
SELECT max(concat_ws('-', upper(city), lpad(rider, 8, '0'), substr(note, 6, 9))), sum(instr(note, 'ask')), max(translate(note, 'AB', 'xy')) FROM rides;
-- query patterns
SELECT max(regexp_extract(note, 'Gate (\\d+)', 1)), max(regexp_replace(link, '\\d+', '#')), count(IF(note LIKE '%7, a%', 1, NULL)) FROM rides;
-- query digests_and_masks
SELECT max(md5(link)), max(sha2(note, 256)), max(base64(encode(note, 'UTF-8'))), max(mask(note)), sum(hash(id, city)) FROM rides;
-- query json_and_urls
SELECT max(get_json_object(detail, '$.pay.by')), max(parse_url(link, 'QUERY', 'promo')), max(parse_url(link, 'HOST')) FROM rides;
-- query collections
SELECT max(sort_array(stops)[0]), sum(size(map_keys(extras))), count(IF(array_contains(stops, 's3'), 1, NULL)), max(str_to_map(note, ', ', ' ')['Gate']) FROM rides;
-- query formatting
SELECT max(format_number(km, 2)), max(printf('%05d %s', rider, city)) FROM rides;
-- query xpath
SELECT max(xpath_int(concat('<a><b>', rider, '</b></a>'), 'a/b')) FROM rides;
-- query statistics
SELECT city, stddev(km), corr(km, fare), percentile(rider, 0.5), percentile_approx(km, 0.9), approx_distinct(id) FROM rides GROUP BY city;
-- query collecting
SELECT max(places), max(fares) FROM (SELECT concat_ws(',', collect_set(city)) AS places, collect_list(fare)[0] AS fares FROM rides GROUP BY rider) t;

-- each format

-- query create_view
CREATE VIEW takings AS SELECT dt, sum(fare) AS total FROM rides GROUP BY dt;
-- query explain
EXPLAIN SELECT * FROM takings WHERE dt > '2023-11-16';
-- query show_tables
SHOW TABLES;
-- query show_partitions
SHOW PARTITIONS rides;
-- query show_create
SHOW CREATE TABLE takings;
-- query show_functions
SHOW FUNCTIONS;
-- query describe
DESCRIBE riders;
-- query analyze
ANALYZE TABLE notes PARTITION (dt) COMPUTE STATISTICS;
-- query analyze_columns
ANALYZE TABLE notes PARTITION (dt) COMPUTE STATISTICS FOR COLUMNS;
-- query drop_partitions
ALTER TABLE notes DROP PARTITION (dt > '2023-11-15');
-- query repair
MSCK REPAIR TABLE notes;
-- query add_partition
ALTER TABLE notes ADD PARTITION (dt = 'later');
-- query load
LOAD DATA INPATH 'file://${data}/export' INTO TABLE notes PARTITION (dt = 'later');
-- query rename_partition
ALTER TABLE rides PARTITION (dt = '2023-11-15') RENAME TO PARTITION (dt = 'first');
-- query exchange_partition
ALTER TABLE rides EXCHANGE PARTITION (dt = '2023-01-01') WITH TABLE archive.rides;
-- query add_columns
ALTER TABLE rides ADD COLUMNS (rating INT) CASCADE;
-- query set_properties
ALTER TABLE rides SET TBLPROPERTIES ('comment' = 'closed');
-- query rename_table
ALTER TABLE rides RENAME TO archive.old_rides;
-- query truncate
TRUNCATE TABLE fares;
-- query drop_view
DROP VIEW takings;
-- query drop_external
DROP TABLE notes;
-- query drop_bucketed
DROP TABLE fares;
-- query drop_table
DROP TABLE riders;
-- query drop_database
DROP DATABASE archive CASCADE;
