#!/bin/sh
# Changes to what write-1.sh stored.
set -e
sh "$(dirname "$0")/../format-1-bucket/write-2.sh"
arrayd load --append SCAFFOLDS assembly.bed
arrayd shell <<'AFL'
insert(build(<v:double>[time coords datetime('2001-01-01 12:00:00'); lat coords float(0); depth coords int16(300); n=0:0], 7), GRID);
set_properties(MODEL, v, 'units', 'months');
insert into Visits values ('2024-05-01 12:02:05.5', 3, '/', 29, 2), ('2024-05-01 12:02:45', 2, '/pay', 64, 3);
-- This server may not reach the broker, so these rows stay in the sink's outbox.
insert into Alarms values (3, 3000), (4, 4000);

-- What a transaction committed, and what it undid.
BEGIN ISOLATION LEVEL SERIALIZABLE;
store(build(<balance:int64>[id=1:2], 100), ACCOUNTS);
insert(project(apply(filter(ACCOUNTS, id = 1), b, balance - 30), b), ACCOUNTS);
SAVEPOINT halfway;
remove(MAPS);
ROLLBACK TO halfway;
rename(LEAP, RENAMED);
delete(GRID, depth = -5 and lat > 0);
COMMIT;
AFL
