#!/bin/sh
# Every kind of thing that the first release stored. The server is restarted between this and write-2.sh.
set -e
echo 'format one' | arrayd user add --role admin keeper
echo 'only looks' | arrayd user add --role read visitor
echo 'feeds it' | arrayd user add --role write pipeline

for sample in 1 2 3; do
    awk -v s=$sample 'BEGIN { for (i = 0; i < 3000; i++) printf "chr%d\t%d\t%d\tp%d\t%d\t+\n", 1 + (i >= 2500), i * 100 + s * 7, i * 100 + s * 7 + 150, i % 9, i % 5 + s }' >s$sample.bed
    printf 'cell\tline %d\n' $sample >s$sample.bed.meta
done
printf 'chr1\t0\t1000\tfirst\nchr1\t900\t90000\tsecond\nchr2\t0\t5000000000\tall\n' >genes.bed
arrayd load DS s1.bed s2.bed s3.bed
arrayd load GENES genes.bed
printf 'chr3\t0\t10\n' >few.bed
arrayd load UNEVEN s1.bed few.bed

arrayd shell <<'AFL'
-- Every type, with its extremes and with nulls, and every part of a schema.
store(build(<b:bool, c:char, i8:int8, i16:int16, i32:int32, i64:int64, u8:uint8, u16:uint16, u32:uint32, u64:uint64,
             f:float, d:double, s:string, t:datetime, tz:datetimetz>[i=-1:2],
  '[(true, \'~\', 127, -32768, 2147483647, -9223372036854775807, 255, 0, 4294967295, 0, 3.4e38, -inf, \'\', \'1969-12-31 23:59:59\', \'2000-02-29 00:00:00 -03:30\'),
    (false, \'!\', -128, 32767, -2147483648, 9223372036854775807, 0, 65535, 0, 18446744073709551615, nan, 5e-324, \'a text of more than forty bytes, whose bounds are cut: µ\', \'9999-12-31 23:59:59\', \'2026-06-01 12:00:00 +13:00\'),
    (null, null, null, null, null, ?127, null, null, null, null, null, null, ?3, null, null)]', true), TYPES);
create array BYTES <v:binary>[i=0:*];
create array DECLARED <n:int32 not null default 7 compression 'zlib', s:string default 'none'>[x=-5:5:1:3; chr labels CHROMOSOMES];
create array FRAME <k:int64>;
store(project(flatten(build(<k:int64>[i=0:2], i * 10)), k), FRAME);
create temp array SCRATCH <v:int64>[i=0:2];
store(build(SCRATCH, i), SCRATCH);

-- Every encoding, in a block that is large enough for sums. The values repeat, so that the saved files are small.
store(apply(build(<packed:int64>[i=0:4999], i % 64 * 7919 % 1009),
  constant, 'same',
  runs, i / 200 * 7919 % 1009,
  patched, iif(i % 128 = 50, 1000000000, i % 8),
  delta, i % 700 * 100 + i % 4,
  nulls, iif(i % 128 = 50, int64(missing(4)), i % 3),
  wrapping, 9223372036854775807 - i % 2,
  decimal, iif(i % 128 = 50, sqrt(2), i % 64 / 100.0),
  single, float(1.0 / (3 + i % 16)),
  raw, sqrt(2 + i % 16),
  dictionary, 'word' + string(i % 5),
  zstd, 'a_long_name_for_peak_' + string(i)), ENCODINGS);
store(build(<plain:string>[i=0:2], string(i * 7919)), PLAIN);
-- Too large for a commit, so an sstable or a pack.
store(build(<v:double>[i=0:199; j=0:199], sqrt(2 + j % 8)), LARGE);
store(LARGE, GONE);
store(build(<v:int64>[i=0:19], i), HISTORY);
store(apply(build(<name:string>[k=1:3], 'key ' + string(k)), id, k), NAMES);

-- Views over arrays: states that are subtracted, states that are computed again, rows, and no incremental form.
create continuous view Depth as region_histogram(DS_RD);
create continuous view Counts as aggregate(apply(DS_RD, bases, right - left), count(*), sum(bases), chr);
create continuous view PerSample as aggregate(DS_RD, max(score), count_distinct(name), sid);
create continuous view Kept as filter(DS_RD, left < 100);
create continuous view Mapped as region_map(GENES_RD, DS_RD);
create continuous view Blocks as regrid(HISTORY, 5, sum(v), avg(v));
create continuous view Ranked as limit(sort(HISTORY, v desc), 3);
create continuous view Pinned as join(HISTORY, HISTORY@1);
create continuous view Paused as aggregate(HISTORY, sum(v));
create continuous view Overall as aggregate(Counts, combine(bases_sum) as bases);
create continuous view Thinned as region_histogram(UNEVEN_RD);
create continuous view Outdated as op_count(cross_join(NAMES, HISTORY));
deactivate(Paused);
deactivate(Outdated);

-- A stream, with every state, plan and output stream.
create stream S <k:int64, v:int64, x:double, ts:int64, sender:string not null, serial:int64>
  with (time = ts, retain = 'forever', max_ahead = '2 h', producer = sender, sequence = serial);
create continuous transform Positive as filter(S, v > 0);
create continuous view States as grouped_aggregate(Positive, count(*), sum(v), prod(v), avg(v), min(v), max(sender), var(x), stdev(v),
  sum(x), avg(x), median(x), approx_percentile(v, 0.75), count_distinct(sender), approxdc(v), k);
create continuous view Running with (range = '4 s', slide = '2 s', slack = '1 s', plan = 'incremental') as grouped_aggregate(S, sum(v), avg(v), k);
create continuous view Paned with (range = '100 s', slide = '1 s', plan = 'panes', engine = 'local') as aggregate(S, max(v), count_distinct(k));
create continuous view Again with (range = '4 s', slide = '2 s', plan = 'recompute') as aggregate(S, min(v));
create continuous view Planned with (range = '1 h', slide = '1 min', max_slide = '2 min') as aggregate(S, count(*));
create continuous view Expiring with (ttl = '5 s', ttl_column = second) as grouped_aggregate(apply(S, second, ts - ts % 1000), count(*), second);
create continuous view Latest as redimension(S, <v:int64>[k=0:9], false);
create continuous view Joined as equi_join(S, NAMES, left_names:k, right_names:id);
create continuous view Frozen as op_count(cross_join(grouped_aggregate(S, count(*), k), HISTORY));
create continuous view Closed as closed(Running);
create continuous view Changed as changes(Latest);
create continuous view Late as late(Running);
create continuous view Recent as recent(Paned, '2 s');
insert into S values (1, 5, 0.5, 61000, 'a', 1), (2, -3, 1.25, 61500, 'b', 1), (1, 2, 4, 63000, 'a', 2);
insert into S values (2, 4, null, 64500, 'b', 2), (1, 7, -2, 66000, 'c', 1), (1, 7, -2, 66000, 'c', 1);
deactivate(Frozen);

-- A state too large for a record, and the core that only the first release gave regrid.
create stream Wide <k:int64, v:int64>;
create continuous view Many as grouped_aggregate(Wide, sum(v) as s, k);
create continuous view Pairs as regrid(Wide, 10000, sum(v));
insert(apply(build(<k:int64>[i=0:19999], i * 7919), v, i % 16), Wide);

-- Clocks that follow the wall clock. The long times outlast any test, and the short window closes while no server runs.
create stream Arrivals <v:int64> with (retain = '10000 week');
create continuous view Ever with (range = '10000 week', slide = '10000 week') as aggregate(Arrivals, sum(v) as total);
create continuous view Moment with (range = '1 s', slide = '1 s') as aggregate(filter(Arrivals, v > 0), sum(v) as total);
create continuous view Moments as aggregate(closed(Moment), sum(total));
create continuous view Edits as aggregate(apply(changes(Blocks), net, diff * v_sum), count(*), sum(net));
create stream Quiet <v:int64, ts:int64> with (time = ts, idle = '10000 week');
create continuous view Still with (range = '1 min', slide = '1 min') as aggregate(Quiet, sum(v));
insert into Arrivals values (1), (2);
insert into Quiet values (3, 1000);
AFL
printf '0\t\\\\x00ff10\n1\t\\N\n2\t\\\\x\n' >bytes.txt
arrayd shell -c '\copy BYTES from bytes.txt'

# Reading starts at once, so the stream retains its rows for the view. The topic has six records, of which one is bad.
arrayd shell <<AFL
create stream Events <n:int64, ts:int64> with (time = ts, retain = 'forever', kafka = '$BROKER', topic = 'events', format = 'json', start = 'earliest');
create continuous view EventTotal as aggregate(Events, count(*) as records, sum(n) as total);
create continuous view Rejects as op_count(rejected(Events));
AFL
until arrayd shell --csv -c 'project(EventTotal, records)' | grep -q '5$'; do sleep 1; done
