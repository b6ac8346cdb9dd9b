import java.sql.*;
import java.util.*;

/** JDBC's DatabaseMetaData, on the tables that catalogue_test.go makes. */
public class Metadata {
    static final String[] AWKWARD = {"it's", "\\", "a\\'b", "\\' or 1=1 --", "\\\\n\\x41\\101", "'; remove(readings); --"};

    static void expect(String want, ResultSet rows, String... columns) throws SQLException {
        StringJoiner got = new StringJoiner("; ");
        while (rows.next()) {
            StringJoiner row = new StringJoiner(" ");
            for (String column : columns) {
                row.add(rows.getString(column));
            }
            got.add(row.toString());
        }
        if (!got.toString().equals(want)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }

    public static void main(String[] args) throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/arrayd";
        try (Connection conn = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            checkListings(conn.getMetaData());
            checkParameters(conn);
        }
    }

    static void checkListings(DatabaseMetaData meta) throws SQLException {
        expect("arrayd", meta.getCatalogs(), "TABLE_CAT");
        expect("information_schema; pg_catalog; public", meta.getSchemas(), "TABLE_SCHEM");
        expect("Peaks TABLE; events TABLE; readings TABLE; totals VIEW",
            meta.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE");
        expect("1 i int8 NO null; 2 ts timestamp YES null; 3 sensor text YES null; 4 value float8 YES null; 5 ok bool YES null; 6 n int4 NO 7",
            meta.getColumns(null, "public", "read_ngs", "%"), "ORDINAL_POSITION", "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE", "COLUMN_DEF");
        expect("signalValue " + Types.DOUBLE, meta.getColumns(null, null, "Peaks", "signal%"), "COLUMN_NAME", "DATA_TYPE");
        expect("", meta.getPrimaryKeys(null, "public", "readings"));
        expect("", meta.getImportedKeys(null, "public", "readings"));
        expect("", meta.getIndexInfo(null, "public", "readings", false, true));
        expect("", meta.getProcedures(null, "public", "%"));
    }

    static void checkParameters(Connection conn) throws SQLException {
        for (String query : List.of("SELECT ? AS p", "apply(build(<v:int64>[i=0:0], 0), p, ?)")) {
            PreparedStatement echo = conn.prepareStatement(query);
            for (String text : AWKWARD) {
                echo.setString(1, text);
                expect(text, echo.executeQuery(), "p");
            }
        }
    }
}
