import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * Times queries over JDBC. It reads a password, and then lines that are either a statement to run
 * once, or, between tabs, a query, its fetch size, milliseconds to repeat it for, and its checksum.
 * It prints the median nanoseconds of each query.
 */
public final class Timer {
  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in));
    try (Connection connection = DriverManager.getConnection(args[0], "bench", in.readLine())) {
      for (String line; (line = in.readLine()) != null; ) {
        String[] fields = line.split("\t");
        if (fields.length == 1) {
          try (Statement statement = connection.createStatement()) {
            statement.execute(line);
          }
        } else {
          median(connection, fields); // to warm up both ends
          System.out.println(median(connection, fields));
        }
      }
    }
  }

  private static long median(Connection connection, String[] fields) throws SQLException {
    List<Long> times = new ArrayList<>();
    long end = System.nanoTime() + Long.parseLong(fields[2]) * 1_000_000;
    do {
      long start = System.nanoTime();
      long sum = checksum(connection, fields[0], Integer.parseInt(fields[1]));
      times.add(System.nanoTime() - start);
      if (sum != Long.parseLong(fields[3])) {
        throw new IllegalStateException("wrong answer to " + fields[0]);
      }
    } while (System.nanoTime() < end);
    times.sort(null);
    return times.get(times.size() / 2);
  }

  private static long checksum(Connection connection, String query, int fetchSize) throws SQLException {
    long sum = 0;
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(fetchSize);
      try (ResultSet rows = statement.executeQuery(query)) {
        int columns = rows.getMetaData().getColumnCount();
        while (rows.next()) {
          for (int c = 1; c <= columns; c++) {
            Object value = rows.getObject(c);
            sum += value instanceof Number number ? number.longValue() : value.toString().length();
          }
        }
      }
    }
    return sum;
  }
}
