-- A tour of hq. Run it with examples/tour/run, which sets ${data} and gives it a warehouse of its own.
SET hive.cli.print.header=true;

!echo -- 1. Declare a table over dt=/city= directories, and find its partitions;
CREATE EXTERNAL TABLE visits (visitor string, page string, seconds int)
PARTITIONED BY (dt string, city string)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
LOCATION '${data}/visits';
MSCK REPAIR TABLE visits;
SHOW PARTITIONS visits;

!echo -- 2. Aggregate. Partition columns are columns like any other;
SELECT city, count(*) AS visits, sum(seconds) AS seconds FROM visits GROUP BY city ORDER BY city;

!echo -- 3. Any expression over partition columns prunes, before a directory is listed;
EXPLAIN SELECT visitor, page FROM visits WHERE day(dt) = 2 AND upper(city) = 'LISBON';
SELECT visitor, page FROM visits WHERE day(dt) = 2 AND upper(city) = 'LISBON';

!echo -- 4. Virtual columns say where a row is: its file, and its offset there;
SELECT visitor, regexp_extract(INPUT__FILE__NAME, 'dt=.*', 0) AS file, BLOCK__OFFSET__INSIDE__FILE AS byte
FROM visits WHERE seconds > 90;

!echo -- 5. Count words, and store the result as Parquet;
CREATE EXTERNAL TABLE docs (line string) LOCATION '${data}/docs';
CREATE TABLE word_counts STORED AS PARQUET AS
SELECT word, count(*) AS n FROM docs LATERAL VIEW explode(split(line, ' ')) w AS word GROUP BY word;
SELECT word, n FROM word_counts ORDER BY n DESC, word LIMIT 4;
