"""Query and fill an arrayd database with pandas, NumPy, Arrow and xarray.

    with arrayd.open("db") as db:
        db.put("SST", xarray.open_dataset("sst.nc"))
        climatology = db.xarray("aggregate(SST, avg(sst), month(time) as month, lat, lon)")

Cells travel both ways as Arrow streams, in COPY statements. The manual is docs/python.md.
"""

from psycopg import Error

from arrayd._database import Database, Subscription, connect, open
from arrayd._notice import Notice
from arrayd._transactions import Conflict

__all__ = ["Conflict", "Database", "Error", "Notice", "Subscription", "connect", "open"]
