import java.sql.*;
import java.util.*;

/** Real transactions, as JDBC asks for them. */
public class Transactions {
    interface Work {
        void run() throws SQLException;
    }

    static Connection connect() throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/arrayd";
        return DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"));
    }

    static void expect(Object got, Object want) {
        if (!got.equals(want)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }

    static String stateOf(Work work) {
        try {
            work.run();
            return "no error";
        } catch (SQLException e) {
            return e.getSQLState();
        }
    }

    static List<Long> values(Connection conn) throws SQLException {
        List<Long> values = new ArrayList<>();
        Statement query = conn.createStatement();
        query.setFetchSize(2);
        for (ResultSet rows = query.executeQuery("SELECT v FROM t ORDER BY v"); rows.next(); ) {
            values.add(rows.getLong(1));
        }
        return values;
    }

    public static void main(String[] args) throws SQLException {
        try (Connection conn = connect(); Connection other = connect()) {
            other.createStatement().execute("CREATE TABLE t (v bigint)");
            conn.setAutoCommit(false);
            conn.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            expect(conn.getTransactionIsolation(), Connection.TRANSACTION_SERIALIZABLE);
            PreparedStatement insert = conn.prepareStatement("INSERT INTO t VALUES (?)");
            for (long v = 1; v <= 7; v++) {
                insert.setLong(1, v);
                insert.addBatch();
            }
            insert.executeBatch();
            Savepoint point = conn.setSavepoint();
            conn.createStatement().execute("DROP TABLE t");
            expect(stateOf(() -> values(conn)), "42P01");
            expect(stateOf(() -> values(conn)), "25P02");
            conn.rollback(point);
            expect(values(other).size(), 0);
            conn.commit();
            expect(values(other).size(), 7);

            expect(values(conn).size(), 7);
            insert.executeUpdate();
            other.createStatement().execute("INSERT INTO t VALUES (9)");
            expect(stateOf(conn::commit), "40001");
            conn.setReadOnly(true);
            expect(values(conn).size(), 8);
            expect(stateOf(insert::executeUpdate), "25006");
            conn.rollback();
        }
    }
}
