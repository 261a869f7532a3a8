"""pandas' way to import a file, into a table with the same key: FILE DATABASE."""

import sqlite3
import sys

import pandas as pd

rows = pd.read_csv(sys.argv[1])
key = ", ".join(name for name in rows if name != "rating")
with sqlite3.connect(sys.argv[2]) as connection:
    connection.execute(f"CREATE TABLE ratings ({', '.join(rows)}, PRIMARY KEY ({key}))")
    rows.to_sql("ratings", connection, if_exists="append", index=False)
