import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.hive.common.io.SessionStream;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.conf.HiveConf.ConfVars;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.Catalog;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.metadata.Hive;
import org.apache.hadoop.hive.ql.processors.CommandProcessor;
import org.apache.hadoop.hive.ql.processors.CommandProcessorException;
import org.apache.hadoop.hive.ql.processors.CommandProcessorFactory;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hive.common.util.HiveStringUtils;

/**
 * One session of Hive, printing what hive-cli prints. It belongs to the thread that made it.
 *
 * <p>Each script gets a Metastore catalog of its own, so it sees no other script's databases.
 */
final class Script implements AutoCloseable {
  private static final AtomicInteger catalogs = new AtomicInteger();

  /** Statements take turns: Hive keeps the file being read in a static map (IOContextMap). */
  private static final Lock turn = new ReentrantLock(true);

  private final HiveConf conf = new HiveConf(SessionState.class);
  private final SessionState session;

  /** Has DataNucleus create its tables before two scripts can race to do so. */
  static void createMetastore() throws Exception {
    try (var metastore = new HiveMetaStoreClient(new HiveConf(SessionState.class))) {
      metastore.getAllTables("default");
    }
  }

  Script(Server.Request request, SessionStream out, SessionStream err) throws Exception {
    request.settings.forEach(conf::set);
    if (!request.settings.containsKey("hive.metastore.uris")) {
      String catalog = "script" + catalogs.incrementAndGet();
      try (var metastore = new HiveMetaStoreClient(conf)) {
        metastore.createCatalog(new Catalog(catalog, "file:" + conf.getVar(ConfVars.METASTORE_WAREHOUSE)));
      }
      conf.set("metastore.catalog.default", catalog);
    }

    session = new SessionState(conf);
    session.out = out;
    session.err = err;
    session.info = err;
    session.setIsSilent(true);
    session.setHiveVariables(new HashMap<>(request.variables));
    SessionState.start(session);
  }

  /** Runs the statements and returns the exit status. It stops early if the client has gone. */
  int run(List<String> statements) throws Exception {
    int status = 0;
    for (String statement : statements) {
      String text = HiveStringUtils.removeComments(statement).trim();
      if (text.isEmpty()) {
        continue;
      }
      turn.lock();
      try {
        status = execute(statement, text) ? 0 : 1;
      } finally {
        turn.unlock();
      }
      if (session.out.checkError() || status != 0 && !conf.getBoolVar(ConfVars.CLI_IGNORE_ERRORS)) {
        break;
      }
    }
    return status;
  }

  private boolean execute(String statement, String text) throws Exception {
    String[] words = text.split("\\s+");
    try (CommandProcessor processor = CommandProcessorFactory.get(words, conf)) {
      if (processor instanceof IDriver driver) {
        driver.run(statement);
        printResult(driver);
      } else {
        processor.run(text.substring(words[0].length()).trim());
      }
      return true;
    } catch (CommandProcessorException e) {
      // A silent session prints no errors itself. A failed job's message runs to pages.
      String message = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      Throwable cause = ExceptionUtils.getRootCause(e);
      session.err.println(message.startsWith("FAILED:") ? message : "FAILED: " + cause);
    } catch (IOException e) {
      session.err.println("Failed with exception " + e.getClass().getName() + ":" + e.getMessage());
    } catch (RuntimeException | Error e) {
      // hive-cli would die of these, such as a failed assertion in Calcite.
      session.err.println("FAILED: " + e);
    }
    return false;
  }

  private void printResult(IDriver driver) throws IOException {
    List<FieldSchema> columns = driver.getSchema().getFieldSchemas();
    if (columns != null && conf.getBoolVar(ConfVars.HIVE_CLI_PRINT_HEADER)) {
      session.out.println(columns.stream().map(FieldSchema::getName).collect(Collectors.joining("\t")));
    }
    List<String> rows = new ArrayList<>();
    while (driver.getResults(rows) && !session.out.checkError()) {
      rows.forEach(session.out::println);
      rows.clear();
    }
  }

  @Override
  public void close() throws IOException {
    session.close();
    Hive.closeCurrent();
  }
}
