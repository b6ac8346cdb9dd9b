"""Writes the files beside this script, so that the tests need neither pyarrow, pandas nor NumPy.

Run it in this folder with a Python that has all three.
"""
import datetime
import shutil
import struct
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


def write(path, columns, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, store_schema=False, write_statistics=False, **options)


def varint(n):
    """Returns a number that is not negative as Thrift's compact protocol writes it."""
    n, out = 2 * n, b""
    while n > 127:
        n, out = n >> 7, out + bytes([n & 127 | 128])
    return out + bytes([n])


def replace_once(data, old, new):
    assert data.count(old) == 1
    return data.replace(old, new)


def write_legacy_lz4(path, compress):
    """pyarrow reads the codec LZ4 but does not write it, so this recodes an uncompressed file of one page."""
    values = [7] * 8 + [9]
    table = pa.table([values], schema=pa.schema([pa.field("v", pa.int64(), nullable=False)]))
    write(path, table, compression="none", use_dictionary=False)
    data, page = Path(path).read_bytes(), struct.pack("<9q", *values)
    header, footer = data[4:-8].split(page)
    packed = compress(page)
    new_header = replace_once(header, 2 * (b"\x15" + varint(len(page))), b"\x15" + varint(len(page)) + b"\x15" + varint(len(packed)))

    def codec_and_sizes(codec, size):
        return b"\x15" + varint(codec) + b"".join(b"\x16" + varint(n) for n in (len(values), len(header + page), size))

    footer = replace_once(footer, codec_and_sizes(0, len(header + page)), codec_and_sizes(5, len(new_header + packed)))
    Path(path).write_bytes(b"PAR1" + new_header + packed + footer + struct.pack("<I", len(footer)) + b"PAR1")
    assert pq.read_table(path) == table


def lz4_block(data):
    return pa.compress(data, "lz4_raw", asbytes=True)


def hadoop_block(data):
    return struct.pack(">II", len(data), len(lz4_block(data))) + lz4_block(data)


write_legacy_lz4("lz4_hadoop.parquet", lambda page: hadoop_block(page[:40]) + hadoop_block(page[40:]))
write_legacy_lz4("lz4_bare.parquet", lz4_block)

write("empty.parquet", {"id": pa.array([], pa.int64()), "name": pa.array([], pa.string())})

# Each column has a codec of its own, several pages and several row groups.
codecs = ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]
for version in "12":
    write(f"codecs_v{version}.parquet", {codec: [None if i % 7 == 0 else i // 3 for i in range(150)] for codec in codecs},
          compression={codec: codec for codec in codecs}, use_dictionary=codecs[::2], data_page_version=version + ".0",
          row_group_size=100, data_page_size=1, write_batch_size=70, write_page_checksum=True)

# A page of nulls has no bytes of values. pyarrow marks them as not compressed, and Java's writer does not.
write("null_page_v2.parquet", {"v": pa.array([None, None], pa.float32())}, data_page_version="2.0", use_dictionary=False)
path = Path("null_page_v2.parquet")
path.write_bytes(replace_once(path.read_bytes(), b"\x15\x04\x15\x00\x12", b"\x15\x04\x15\x00\x11"))
assert pq.read_table(path)["v"].to_pylist() == [None, None]

# In these encodings a page of nulls still has some bytes of values.
write("null_pages_encoded.parquet", {"dictionary": pa.array([None, None], pa.int64()), "delta": pa.array([None, None], pa.int64())},
      data_page_version="2.0", use_dictionary=["dictionary"], column_encoding={"delta": "DELTA_BINARY_PACKED"})

write("checksums.parquet", {"gene": ["BRCA1", "TP53", "BRCA1"]}, compression="none", write_page_checksum=True)

write("types.parquet", {
    "half": pa.array(np.array([2.0**-24, -65504], np.float16)),
    "id": pa.array([uuid.UUID(int=255).bytes, None], pa.uuid()),
    "price": pa.array([Decimal("0.1"), Decimal("-1234567.25")], pa.decimal128(38, 18)),
    "day": [datetime.date(1969, 12, 31), None],
    "nothing": [None, None],
    "ok": [True, False],
})
write("long_decimals.parquet", {"id": pa.array([Decimal(1), Decimal(2**53 + 1)], pa.decimal128(20, 2))})
pq.write_table(pa.table({"wait": pa.array([90_000], pa.duration("ms"))}), "duration.parquet")
write("nan.parquet", {"a": [1.0, np.nan, np.nan], "b": [2.0, 3.0, np.nan]})

frame = pd.DataFrame({"v": [1.5, 2.5, 3.5]})
frame.set_axis(pd.RangeIndex(30, 0, -10, name="position")).to_parquet("named_index.parquet")
frame.iloc[1:].to_parquet("sliced_index.parquet")
frame.to_parquet("default_index.parquet")
pd.DataFrame({"month": pd.period_range("2020-01", periods=1, freq="M"), "wait": np.array([90], "m8[s]")}).to_parquet("periods.parquet")

shutil.rmtree("partitioned", ignore_errors=True)
pq.write_to_dataset(pa.table({"v": [1, 2, 3, 4], "year": [9, 10, 10, None], "tissue": ["a/b c", "007", "gut", "gut"]}),
                    "partitioned", partition_cols=["year", "tissue"], basename_template="part-{i}.parquet")

write("parts/narrow.parquet", {"id": pa.array([1], pa.int32()), "v": pa.array([0.5], pa.float32()), "note": [None]})
write("parts/wide.parquet", {"note": [7], "v": [0.1], "id": [2**40]})
write("parts/fewer.parquet", {"id": [3]})
write("parts/text.parquet", {"id": ["x"]})

for major in 1, 2, 3:
    with open(f"half_v{major}.npy", "wb") as file:
        np.lib.format.write_array(file, np.array([[1, -2], [2.0**-24, np.inf]], ">f2" if major == 2 else "<f2"), (major, 0))
np.save("records.npy", np.zeros(2, [("shape", "<i4"), ("descr", "<f8")]))
