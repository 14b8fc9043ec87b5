import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.MapRedStats;
import org.apache.hadoop.hive.ql.session.SessionState;

/**
 * Runs the statements on its input, which NULs part, in Hive on MapReduce. For each it prints the rows,
 * and then a line of a NUL, the milliseconds of wall time and of its tasks' CPU, and its jobs.
 * Its arguments are settings. The Metastore is embedded, on a database in memory.
 */
public class HiveOnYarn {
  public static void main(String[] args) {
    try {
      run(args);
      System.exit(0);
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  static void run(String[] settings) throws Exception {
    HiveConf conf = new HiveConf(SessionState.class);
    for (String setting : settings) {
      conf.set(setting.split("=", 2)[0], setting.split("=", 2)[1]);
    }
    SessionState session = SessionState.start(conf);
    for (String statement : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\0")) {
      long start = System.nanoTime();
      try (IDriver driver = DriverFactory.newDriver(conf)) {
        driver.run(statement);
        for (List<String> rows = new ArrayList<>(); driver.getResults(rows); rows.clear()) {
          rows.forEach(System.out::println);
        }
        var jobs = session.getMapRedStats().values();
        long cpu = jobs.stream().mapToLong(MapRedStats::getCpuMSec).sum();
        System.out.printf("\0 %d %d %d%n", (System.nanoTime() - start) / 1_000_000, cpu, jobs.size());
      }
    }
  }
}
