# dbplyr over RPostgreSQL, on the tables that catalogue_test.go makes.
library(RPostgreSQL)
suppressMessages(library(dplyr))

con <- dbConnect(PostgreSQL(), host = Sys.getenv("PGHOST"), port = Sys.getenv("PGPORT"),
                 user = Sys.getenv("PGUSER"), password = Sys.getenv("PGPASSWORD"), dbname = "arrayd")
stopifnot(
  setequal(dbListTables(con), c("Peaks", "events", "readings")),
  dbExistsTable(con, "Peaks"),
  identical(dbListFields(con, "Peaks"), c("i", "signalValue")),
  identical(dbReadTable(con, "Peaks")$signalValue, c(0.5, 1.5))
)

readings <- tbl(con, "readings")
means <- readings %>%
  filter(sensor %in% c("a", "b"), !is.na(value)) %>%
  group_by(sensor) %>%
  summarise(rows = n(), mean = mean(value, na.rm = TRUE)) %>%
  arrange(desc(mean)) %>%
  collect()
stopifnot(identical(means$sensor, c("a", "b")), means$rows == c(2, 1), means$mean == c(2.75, 2.5))

joined <- readings %>%
  left_join(tbl(con, "Peaks"), by = "i") %>%
  mutate(previous = lag(value, order_by = i)) %>%
  arrange(i) %>%
  collect()
stopifnot(identical(joined$signalValue, c(0.5, 1.5, NA, NA)), identical(joined$previous, c(NA, 1.5, 2.5, 4)))

for (text in c("it's", "\\", "a\\'b", "\\' or 1=1 --", "\\\\n\\x41\\101")) {
  stopifnot(
    identical(dbGetQuery(con, "SELECT $1::text AS p", text)$p, text),
    identical(dbGetQuery(con, paste0("SELECT '", postgresqlEscapeStrings(con, text), "' AS p"))$p, text),
    identical(dbGetQuery(con, "apply(build(<v:int64>[i=0:0], 0), p, $1)", text)$p, text)
  )
}
invisible(dbDisconnect(con))
