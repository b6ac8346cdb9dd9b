library(RPostgreSQL)

con <- dbConnect(PostgreSQL(), host = Sys.getenv("PGHOST"), port = Sys.getenv("PGPORT"),
                 user = Sys.getenv("PGUSER"), password = Sys.getenv("PGPASSWORD"), dbname = "arrayd")
invisible(dbGetQuery(con, "store(build(<v:double>[i=0:4], i * 0.5), A)"))
stopifnot(
  identical(dbListTables(con), "A"),
  identical(dbGetQuery(con, "scan(A)")$v, c(0, 0.5, 1, 1.5, 2)),
  identical(dbGetQuery(con, "filter(A, v > $1)", 1.2)$i, c(3, 4))
)
invisible(dbDisconnect(con))
