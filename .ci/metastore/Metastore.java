import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;

/** Runs the Metastore of whichever Hive is on the class path, on the port given. */
public class Metastore {
  public static void main(String[] args) throws Throwable {
    makeLockTables();
    HiveMetaStore.main(new String[] {"-p", args[0]});
  }

  /** Hive 2.3 and 3.1 can make them from code. The jars of 4.1 hold no such schema. */
  private static void makeLockTables() throws Exception {
    Class<?> util;
    try {
      util = Class.forName("org.apache.hadoop.hive.metastore.txn.TxnDbUtil");
    } catch (ClassNotFoundException e) {
      return;
    }
    for (var method : util.getMethods()) {
      if (method.getName().equals("prepDb")) { // its parameter's type differs between them
        method.invoke(null, new HiveConf());
      }
    }
  }
}
