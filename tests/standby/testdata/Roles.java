import java.sql.*;
import java.util.*;

/** Prints, for each targetServerType, whether the driver chose a follower among some hosts. */
public class Roles {
    public static void main(String[] args) throws SQLException {
        StringJoiner roles = new StringJoiner(", ");
        for (String type : List.of("primary", "secondary", "preferSecondary", "preferPrimary")) {
            String url = "jdbc:postgresql://" + args[0] + "/arrayd?targetServerType=" + type;
            try (Connection conn = DriverManager.getConnection(url, "tester", "");
                 ResultSet row = conn.createStatement().executeQuery("select pg_is_in_recovery()")) {
                row.next();
                roles.add(type + " " + row.getBoolean(1));
            }
        }
        System.out.println(roles);
    }
}
