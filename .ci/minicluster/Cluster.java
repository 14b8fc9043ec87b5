import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.crypto.key.KeyProviderFactory;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Runs HDFS on loopback in the directory given, and writes its exports there once it is ready.
 * With "ha" it has two namenodes and three datanodes, and with HQ_TEST_KEYTAB it needs Kerberos.
 */
public class Cluster {
  static final String SERVICE = "warehouse";
  static final String KEYTAB = System.getenv("HQ_TEST_KEYTAB");

  static Path home;
  static boolean ha;
  static MiniDFSCluster cluster;
  static int active = 0;
  static boolean namenodeDown;
  static MiniDFSCluster.DataNodeProperties stoppedDatanode;

  public static void main(String[] args) throws Exception {
    home = Path.of(args[0]);
    ha = List.of(args).contains("ha");
    Map<String, String> shared = KEYTAB == null ? new HashMap<>() : security();
    if (ha) {
      shared.put("dfs.client.failover.proxy.provider." + SERVICE,
          "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    }
    Configuration server = serverConfiguration();
    shared.forEach(server::set);
    UserGroupInformation.setConfiguration(server);
    KeyProvider keys = KeyProviderFactory.getProviders(server).get(0);
    keys.createKey("zone", new KeyProvider.Options(server));
    keys.flush();
    var builder = new MiniDFSCluster.Builder(server).numDataNodes(ha ? 3 : 1);
    cluster = (ha ? builder.nnTopology(topology()) : builder).build();
    cluster.waitActive();
    if (ha) {
      cluster.transitionToActive(active);
    }

    String address = ha ? "hdfs://" + SERVICE : "hdfs://localhost:" + cluster.getNameNodePort();
    describeNamenodes(shared);
    writeConfiguration(shared);
    Configuration client = new HdfsConfiguration(server);
    shared.forEach(client::set);
    client.set("fs.defaultFS", address); // not in the files, where it would move every test's warehouse
    fill((DistributedFileSystem) FileSystem.get(client));

    String exports = String.format("export HADOOP_CONF_DIR='%s'%nexport HQ_TEST_HDFS=%s%n", home.resolve("conf"), address);
    if (ha) {
      exports += String.format("export HQ_TEST_HDFS_CONTROL=http://127.0.0.1:%d%n", serveControl());
    }
    Files.move(Files.writeString(home.resolve("exports.partial"), exports), home.resolve("exports"));
    Thread.currentThread().join();
  }

  static Configuration serverConfiguration() {
    Configuration conf = new HdfsConfiguration();
    conf.set(MiniDFSCluster.HDFS_MINIDFS_BASEDIR, home.resolve("data").toString());
    // Blocks this small make nearly every file of a test span several.
    conf.set("dfs.blocksize", "16384");
    conf.set("dfs.namenode.fs-limits.min-block-size", "512");
    conf.set("dfs.namenode.fs-limits.max-blocks-per-file", "1000000");
    conf.set("dfs.replication", ha ? "2" : "1");
    conf.set("dfs.namenode.redundancy.considerLoad", "false");
    conf.set("dfs.namenode.safemode.extension", "0");
    conf.set("dfs.heartbeat.interval", "1");
    conf.set("dfs.ha.tail-edits.period", "1");
    conf.set("dfs.ls.limit", "100");
    conf.set("dfs.namenode.acls.enabled", "true");
    conf.set("fs.trash.interval", "60");
    conf.set("hadoop.security.key.provider.path", "jceks://file" + home.resolve("keys.jceks"));
    for (String proxy : List.of("hive", "hq")) {
      conf.set("hadoop.proxyuser." + proxy + ".hosts", "*");
      conf.set("hadoop.proxyuser." + proxy + ".users", "*");
    }
    // hq is the tests' principal, and may do what the user who starts a plain cluster may.
    conf.set("hadoop.user.group.static.mapping.overrides", "hq=supergroup;hive=supergroup;stranger=;hdfs=");
    if (KEYTAB != null) {
      conf.set("dfs.namenode.keytab.file", KEYTAB);
      conf.set("dfs.datanode.keytab.file", KEYTAB);
      conf.set("dfs.web.authentication.kerberos.keytab", KEYTAB);
      conf.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost");
      conf.set("dfs.block.access.token.enable", "true");
      conf.set("ignore.secure.ports.for.testing", "true");
    }
    return conf;
  }

  /** Returns the settings of a secure cluster that its clients need too. */
  static Map<String, String> security() {
    String protection = System.getenv().getOrDefault("HQ_TEST_PROTECTION", "privacy");
    String principal = "hdfs/localhost@" + new javax.security.auth.kerberos.KerberosPrincipal("hdfs").getRealm();
    return new HashMap<>(Map.of(
        "hadoop.security.authentication", "kerberos",
        "hadoop.rpc.protection", protection,
        "dfs.data.transfer.protection", protection,
        "dfs.encrypt.data.transfer.cipher.suites", "AES/CTR/NoPadding",
        "dfs.namenode.kerberos.principal", principal,
        "dfs.datanode.kerberos.principal", principal));
  }

  static MiniDFSNNTopology topology() {
    var service = new MiniDFSNNTopology.NSConf(SERVICE);
    service.addNN(new MiniDFSNNTopology.NNConf("nn0")).addNN(new MiniDFSNNTopology.NNConf("nn1"));
    return new MiniDFSNNTopology().addNameservice(service);
  }

  static void describeNamenodes(Map<String, String> conf) {
    if (ha) {
      conf.put("dfs.nameservices", SERVICE);
      conf.put("dfs.ha.namenodes." + SERVICE, "nn0,nn1");
    }
    for (int i = 0; i < cluster.getNumNameNodes(); i++) {
      NameNode node = cluster.getNameNode(i);
      String suffix = ha ? "." + SERVICE + ".nn" + i : "";
      conf.put("dfs.namenode.rpc-address" + suffix, "localhost:" + node.getNameNodeAddress().getPort());
      conf.put("dfs.namenode.http-address" + suffix, "localhost:" + node.getHttpAddress().getPort());
    }
  }

  static void writeConfiguration(Map<String, String> settings) throws IOException {
    for (String name : List.of("core", "hdfs")) {
      Configuration file = new Configuration(false);
      settings.forEach((key, value) -> {
        if (key.startsWith("dfs.") == name.equals("hdfs")) {
          file.set(key, value);
        }
      });
      try (OutputStream out = Files.newOutputStream(Files.createDirectories(home.resolve("conf")).resolve(name + "-site.xml"))) {
        file.writeXml(out);
      }
    }
  }

  static org.apache.hadoop.fs.Path directory(FileSystem fs, String name) throws IOException {
    var path = new org.apache.hadoop.fs.Path(name);
    fs.mkdirs(path);
    return path;
  }

  /** Makes what tests need and hq cannot make. */
  static void fill(DistributedFileSystem fs) throws Exception {
    fs.setQuota(directory(fs, "/small"), Long.MAX_VALUE, 256 * 1024); // a full disk
    fs.setPermission(directory(fs, "/tmp"), new FsPermission((short) 01777));
    fs.setPermission(directory(fs, "/private"), new FsPermission((short) 0700));

    fs.createEncryptionZone(directory(fs, "/encrypted"), "zone");
    writeNumbers(fs, "/encrypted/numbers");
    if (ha) {
      fs.enableErasureCodingPolicy("XOR-2-1-1024k");
      fs.setErasureCodingPolicy(directory(fs, "/coded"), "XOR-2-1-1024k");
      writeNumbers(fs, "/coded/numbers");
    }
    if (KEYTAB != null) {
      Credentials tokens = new Credentials();
      var token = fs.getDelegationToken("hq");
      tokens.addToken(token.getService(), token);
      for (var format : Credentials.SerializedFormat.values()) {
        var file = new org.apache.hadoop.fs.Path(home.resolve("conf/tokens." + format.name().toLowerCase()).toUri());
        tokens.writeTokenStorageFile(file, fs.getConf(), format);
      }
    }
  }

  /** Writes the numbers below 500,000, one to a line. */
  static void writeNumbers(DistributedFileSystem fs, String name) throws IOException {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < 500_000; i++) {
      text.append(i).append('\n');
    }
    try (OutputStream out = fs.createFile(new org.apache.hadoop.fs.Path(name)).blockSize(1 << 20).build()) {
      out.write(text.toString().getBytes(StandardCharsets.UTF_8));
    }
  }

  /** Lets tests stop servers, and returns its port. */
  static int serveControl() throws IOException {
    HttpServer control = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    control.createContext("/", (HttpExchange exchange) -> {
      int status = 204;
      try {
        obey(exchange.getRequestURI().getPath());
      } catch (Exception e) {
        e.printStackTrace();
        status = 500;
      }
      exchange.sendResponseHeaders(status, -1);
      exchange.close();
    });
    control.start();
    return control.getAddress().getPort();
  }

  static void obey(String command) throws Exception {
    switch (command) {
      case "/kill-namenode":
        cluster.shutdownNameNode(active);
        namenodeDown = true;
        active = 1 - active;
        cluster.transitionToActive(active);
        break;
      case "/kill-datanode":
        stoppedDatanode = cluster.stopDataNode(0);
        break;
      case "/restore":
        if (namenodeDown) {
          cluster.restartNameNode(1 - active, false);
        }
        if (stoppedDatanode != null) {
          cluster.restartDataNode(stoppedDatanode, true);
        }
        namenodeDown = false;
        stoppedDatanode = null;
        cluster.waitActive();
        cluster.triggerBlockReports();
        break;
      default:
        throw new IllegalArgumentException(command);
    }
  }
}
