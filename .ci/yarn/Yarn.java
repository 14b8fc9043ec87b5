import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/**
 * Runs a resource manager, a node manager and a history server over the HDFS of HADOOP_CONF_DIR, in
 * the directory given, and writes its exports there once they are ready. It has room for two tasks at a time.
 */
public class Yarn {
  static final String KEYTAB = System.getenv("HQ_TEST_KEYTAB");

  public static void main(String[] args) throws Exception {
    Thread.currentThread().setUncaughtExceptionHandler((thread, e) -> {
      e.printStackTrace();
      System.exit(1); // the threads of a server that has started would keep the process alive
    });
    Path home = Path.of(args[0]);
    Configuration core = site("core-site.xml"), hdfs = site("hdfs-site.xml"), yarn = site(null), mapred = site(null);
    core.set("fs.defaultFS", System.getenv("HQ_TEST_HDFS"));
    core.set("hadoop.tmp.dir", home.resolve("tmp").toString());
    hdfs.set("dfs.blocksize", "134217728");
    hdfs.set("dfs.replication", "1");
    describeYarn(yarn, home);
    describeMapReduce(mapred);
    if (KEYTAB != null) {
      for (String server : List.of("yarn.resourcemanager", "yarn.nodemanager", "mapreduce.jobhistory")) {
        yarn.set(server + ".principal", hdfs.get("dfs.namenode.kerberos.principal"));
        yarn.set(server + ".keytab", KEYTAB);
      }
    }
    Configuration all = new YarnConfiguration(new JobConf());
    List<Configuration> sites = List.of(core, hdfs, yarn, mapred);
    List<String> names = List.of("core", "hdfs", "yarn", "mapred");
    for (int i = 0; i < sites.size(); i++) {
      Path file = Files.createDirectories(home.resolve("etc/hadoop")).resolve(names.get(i) + "-site.xml");
      try (OutputStream out = Files.newOutputStream(file)) {
        sites.get(i).writeXml(out);
      }
      all.addResource(file.toUri().toURL());
    }

    DefaultMetricsSystem.setMiniClusterMode(true);
    UserGroupInformation.setConfiguration(all);
    for (Service server : List.of(new ResourceManager(), new NodeManager(), new JobHistoryServer())) {
      server.init(new YarnConfiguration(all));
      server.start();
    }
    String exports = String.format("export HADOOP_HOME='%s' HADOOP_CONF_DIR='%1$s/etc/hadoop' HQ_TEST_YARN=http://%s%n",
        home, yarn.get("yarn.resourcemanager.webapp.address"));
    Files.move(Files.writeString(home.resolve("exports.partial"), exports), home.resolve("exports"));
    Thread.currentThread().join();
  }

  /** Returns what a file of HDFS's configuration says, or with null nothing. */
  static Configuration site(String name) throws IOException {
    Configuration conf = new Configuration(false);
    if (name != null) {
      conf.addResource(Path.of(System.getenv("HADOOP_CONF_DIR"), name).toUri().toURL());
    }
    return conf;
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  static void describeYarn(Configuration conf, Path home) throws IOException {
    for (String service : List.of("resourcemanager", "resourcemanager.scheduler", "resourcemanager.resource-tracker",
        "resourcemanager.admin", "resourcemanager.webapp", "nodemanager", "nodemanager.localizer", "nodemanager.webapp")) {
      conf.set("yarn." + service + ".address", "localhost:" + freePort());
    }
    conf.set("yarn.nodemanager.local-dirs", home.resolve("local").toString());
    conf.set("yarn.nodemanager.log-dirs", home.resolve("logs").toString());
    conf.set("yarn.nodemanager.aux-services", "mapreduce_shuffle");
    conf.set("yarn.nodemanager.env-whitelist", "PATH,LANG,TZ");
    conf.set("yarn.nodemanager.admin-env", "JAVA_HOME=" + home + ",HADOOP_HOME=" + home + ",HADOOP_CONF_DIR=" + home.resolve("etc/hadoop"));
    conf.set("yarn.nodemanager.resource.memory-mb", "6000");
    conf.set("yarn.nodemanager.vmem-check-enabled", "false");
    conf.set("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "100");
    conf.set("yarn.nodemanager.localizer.cache.target-size-mb", "256");
    conf.set("yarn.nodemanager.localizer.cache.cleanup.interval-ms", "30000");
    conf.set("yarn.scheduler.minimum-allocation-mb", "128");
    conf.set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "200");
    conf.set("yarn.scheduler.capacity.maximum-am-resource-percent", "0.3");
    conf.set("yarn.scheduler.capacity.root.queues", "default,reports");
    for (String queue : List.of("default", "reports")) {
      conf.set("yarn.scheduler.capacity.root." + queue + ".capacity", "50");
      conf.set("yarn.scheduler.capacity.root." + queue + ".user-limit-factor", "2");
    }
  }

  static void describeMapReduce(Configuration conf) throws IOException {
    conf.set("mapreduce.framework.name", "yarn");
    for (String service : List.of("", ".admin", ".webapp")) {
      conf.set("mapreduce.jobhistory" + service + ".address", "localhost:" + freePort());
    }
    conf.setInt("mapreduce.shuffle.port", freePort());
    conf.set("mapreduce.application.classpath", "$HADOOP_CONF_DIR"); // bin/java adds the jars
    conf.set("mapreduce.job.reduce.slowstart.completedmaps", "1");
    conf.set("mapreduce.client.submit.file.replication", "1");
    conf.set("mapreduce.client.progressmonitor.pollinterval", "250");
    conf.set("mapreduce.client.completion.pollinterval", "250");
    conf.set("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "200");
    conf.set("yarn.app.mapreduce.am.resource.mb", "512");
    conf.set("yarn.app.mapreduce.am.command-opts", "-Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1");
    conf.set("yarn.app.mapreduce.am.staging-dir", "/tmp/staging");
  }
}
