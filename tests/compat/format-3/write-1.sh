#!/bin/sh
# Every kind of thing that the second release stores: those of the first, and its own.
set -e
sh "$(dirname "$0")/../format-1-bucket/write-1.sh"

# Scaffolds, whose chunks span all chromosomes; signal; and single cells, which are many small samples.
awk 'BEGIN { for (i = 0; i < 600; i++) printf "scaffold_%d\t%d\t%d\n", i / 2, i % 2 * 50, i % 2 * 50 + 60 + i % 4 }' >assembly.bed
awk 'BEGIN { for (i = 0; i < 5000; i++) printf "chr1\t%d\t%d\t%g\n", i * 10, i * 10 + 10, i % 16 / 4 }' >signal.bedGraph
awk 'BEGIN { for (i = 0; i < 400; i++) printf "chr%d\t%d\t%d\tCELL%d-1\t1\n", 1 + i % 2, i * 10, i * 10 + 90, i % 50 }' >cells.fragments.tsv
arrayd load SCAFFOLDS assembly.bed
arrayd load SIGNAL signal.bedGraph
arrayd load --sample-by barcode CELLS cells.fragments.tsv

arrayd shell <<'AFL'
-- Every sample has the same regions.
store(region_map(SIGNAL_RD, DS_RD), MAP);

-- Coords of each kind, rising and falling, even and not, in each calendar. Properties at every level.
store(build(<v:double properties (units = 'K', "long name" = 'It''s °C + 273')>
  [time coords datetime('1969-12-30' to '1970-01-02' by 86400) properties (axis = 'T');
   lat=-1:* coords float(10.1, 0, -0.3); depth coords int16(-5, 300); n=0:0]
  properties (title = 'Trial'), lat + depth), GRID);
store(build(<v:int64>[time coords datetime('1860-02-30', '1861-01-01') calendar '360_day'; x coords double(-1e300, 0.1)], month(time)), MODEL);
store(build(<v:int64>[time coords datetime('1901-02-29', '1901-03-01') calendar 'all_leap'], day_of_year(time)), LEAP);
create array EMPTY <v:bool>[time coords datetime() calendar 'noleap'];
-- Maps that are stored as bands of rows.
store(build(<v:float>[time coords datetime('2001-01-01' to '2001-01-04' by 86400); lat coords double(-63.5 to 63.5 by 1); lon coords double(0 to 255 by 1)],
  day(time) + lon / 4), MAPS);
create continuous view Climate as aggregate(GRID, avg(v), count(*), month(time));

-- The states that are new, among them a mean of integers that a double cannot hold.
create stream Visits <at:datetime, visitor:int64, page:string, ms:double, big:int64> with (time = at, retain = '1 h', nan_as_null = true);
create continuous view NewStates as grouped_aggregate(Visits, arg_max(page, ms) as slowest, arg_min(page, ms) as quickest, first(page), last(page),
  collapse(page), mode(page), bool_and(ms > 30) as all_slow, bool_or(ms > 500) as any_slow, corr(ms, big) as r, cov(ms, visitor) as c,
  var_pop(ms), stdev_pop(ms), weighted_avg(ms, visitor) as weighted, percentile_cont(ms, 0.25) as low, percentile_disc(ms, 0.75) as high,
  sum_distinct(ms), avg_distinct(ms), strict_min(ms), strict_sum(visitor), avg(big), visitor);
create continuous view Sessions with (gap = '2 min', slack = '5 s') as grouped_aggregate(Visits, count(*) as pages, count_distinct(page), visitor);
create continuous view Ended as closed(Sessions);
create continuous view Minutes with (range = '1 min', slide = '1 min', closed = 'left') as select count(*) as hits from Visits;
create continuous view AllMinutes as closed(Minutes, empty:true);
create continuous view Alerts as changes(Minutes, per:'window');
SET TIME ZONE 'Asia/Tokyo';
create continuous view Zoned as select count(*) as later from TYPES where tz > '2026-06-01 07:30:00';
SET TIME ZONE 'UTC';
insert into Visits values ('2024-05-01 12:00:10.250', 1, '/', 31, 1152921504606846976), ('2024-05-01 12:00:40', 1, '/shop', 48, 1),
  ('2024-05-01 12:00:59.999', 2, '/', 'NaN', 5), ('2024-05-01 12:01:00', 2, '/shop', 900, 7);
AFL

arrayd shell <<AFL
create stream Alarms <level:int64, ts:int64> with (time = ts);
create continuous transform Sink with (kafka = '$BROKER', topic = 'alarms', key = level) as filter(Alarms, level > 0);
insert into Alarms values (1, 1000), (2, 2000);
AFL
until arrayd shell --csv -c "project(filter(list('streams'), name = 'Sink'), lag)" | grep -q ',0$'; do sleep 1; done
