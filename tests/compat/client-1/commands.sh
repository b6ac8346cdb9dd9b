#!/bin/sh
# What the first release's commands were recorded doing.
set -e
mkdir peaks
for sample in 1 2; do
    awk -v s=$sample 'BEGIN { for (i = 0; i < 150; i++) printf "chr%d\t%d\t%d\tp%d\t%d\t.\t%g\t-1\t2.5\t%d\n", 1 + i % 3 * 9, (150 - i) * 70 + s, (150 - i) * 70 + 400, i, i % 7, i / 8, i % 5 }' >peaks/s$sample.narrowPeak
done
printf 'cell\tit'\''s "µ"\n' >peaks/s1.narrowPeak.meta
printf 'file,target\ns1.narrowPeak,CTCF\ns2.narrowPeak,REST\n' >sheet.csv
printf 'sample,depth\ns2,30\n' >more.csv
printf '1\t0\t900\tg1\t.\t+\tcoding\t1.5\n1\t0\t900\tg2\t3\t+\t.\t.\nMT\t5\t5\tg3\t0\t-\trRNA\t2\n1\tbad\t7\tg4\t0\t-\trRNA\t2\n' >genes.bed
printf 'chr1\tsrc\texon\t1\t20\t.\t+\t0\tgene_id "a"; transcript_id "b";\n' >genes.gtf
printf '##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\nchr1\t9\trs1\tAC\tA\t30\tPASS\t.\n' >sites.vcf
arrayd load PEAKS peaks --meta sheet.csv
arrayd load --append --meta more.csv PEAKS
printf 'chrX\t1\t2\n' | arrayd load --append --format bed PEAKS -
arrayd load --columns biotype:string,tpm:double --chr-style ucsc --skip-bad 1 GENES genes.bed
arrayd load OTHER genes.gtf
arrayd load --replace OTHER sites.vcf
if arrayd load PEAKS peaks; then exit 1; fi

arrayd export -o all.bed --header PEAKS_RD
arrayd export -o depth.bedGraph 'region_histogram(PEAKS_RD)'
arrayd export --format narrowPeak --per-sample -o samples PEAKS_RD
arrayd export --format gmql -o gmql GENES_RD
arrayd export --format matrix 'region_map(GENES_RD, PEAKS_RD)'
arrayd export --format tsv OTHER_RD
arrayd load AGAIN gmql
arrayd export AGAIN_MD

printf 'station,day,rain,seen,sure,note\n1,0,2.5,2020-01-31 12:00,true,"a, b"\n1,1,1e-7,2020-02-01 00:00,false,\n2,0,,,,=x\n' >weather.csv
arrayd load --dims station,day WEATHER weather.csv
arrayd load --replace --schema '<rain:float>[station=1:2; day=0:1]' WEATHER weather.csv
arrayd export --guard-formulas WEATHER
arrayd export -o weather.parquet WEATHER
arrayd export --value rain -o rain.npy WEATHER
arrayd load TABLE weather.parquet
arrayd load --append TABLE weather.parquet
arrayd load --schema '<value:float>[i=0:*; j=0:1]' RAIN rain.npy
arrayd load --append RAIN rain.npy

arrayd shell <<'AFL'
scan(TABLE);
scan(RAIN);
\d
\d PEAKS_RD
\plot aggregate(PEAKS_RD, count(*), chr)
\plot RAIN
\copy RAIN to rain.csv csv header
\copy RAIN from rain.csv csv header
AFL
if arrayd shell -c 'scan(NOTHING)'; then exit 1; fi
