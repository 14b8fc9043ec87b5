import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Runs HDFS on loopback in the directory given, and writes its address there once it is ready. */
public class Cluster {
  public static void main(String[] args) throws Exception {
    Path home = Path.of(args[0]);
    Configuration server = new HdfsConfiguration();
    server.set(MiniDFSCluster.HDFS_MINIDFS_BASEDIR, home.resolve("data").toString());
    // Blocks this small make nearly every file of a test span several.
    server.set("dfs.blocksize", "16384");
    server.set("dfs.namenode.fs-limits.min-block-size", "512");
    server.set("dfs.namenode.fs-limits.max-blocks-per-file", "1000000");
    server.set("dfs.replication", "1");
    server.set("dfs.namenode.redundancy.considerLoad", "false");
    server.set("fs.trash.interval", "60");
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(server).numDataNodes(1).build();
    cluster.waitActive();
    // A full disk, for tests.
    var small = new org.apache.hadoop.fs.Path("/small");
    cluster.getFileSystem().mkdirs(small);
    cluster.getFileSystem().setQuota(small, Long.MAX_VALUE, 256 * 1024);

    String address = "hdfs://127.0.0.1:" + cluster.getNameNodePort();
    Configuration client = new Configuration(false);
    client.set("fs.defaultFS", address);
    Files.createDirectories(home.resolve("conf"));
    try (OutputStream out = Files.newOutputStream(home.resolve("conf/core-site.xml"))) {
      client.writeXml(out);
    }
    Files.writeString(home.resolve("address.partial"), address);
    Files.move(home.resolve("address.partial"), home.resolve("address"));
    Thread.currentThread().join();
  }
}
