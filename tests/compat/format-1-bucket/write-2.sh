#!/bin/sh
# Changes to what write-1.sh stored.
set -e
arrayd shell <<'AFL'
remove(GONE);
remove_samples(DS, sample = 's3');
-- This takes so little away that its run is not merged.
remove_samples(UNEVEN, sample = 'few');
insert(project(apply(between(HISTORY, 3, 5), w, v * 100), w), HISTORY);
delete(HISTORY, i % 4 = 0);
insert into S values (3, 1, 8, 68500, 'c', 2), (2, 6, 0.25, 60500, 'b', 3);
alter stream S add <note:string>;
insert into S values (2, 2, 3, 69000, 'a', 3, 'noted');
insert into Arrivals values (4);
AFL
