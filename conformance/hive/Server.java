import com.google.gson.Gson;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hive.common.io.SessionStream;

/**
 * Keeps one Hive warm and runs scripts for ./hive, several at a time, over a Unix socket.
 *
 * <p>A request is a JSON {@link Request}, ended by the end of the stream. The reply is a series of
 * frames: a channel byte (0 for the exit status, 1 for stdout, 2 for stderr), a length, and bytes.
 */
public final class Server {
  /** One script. No statements at all asks the server to stop. */
  static final class Request {
    Map<String, String> settings;
    Map<String, String> variables;
    List<String> statements;
  }

  private static final AtomicInteger running = new AtomicInteger();
  private static volatile long lastUse = System.nanoTime();

  /** Takes the socket's path and the seconds without work after which to stop. */
  public static void main(String[] args) throws Exception {
    Path socket = Path.of(args[0]);
    Script.createMetastore();
    ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    listener.bind(UnixDomainSocketAddress.of(socket));
    new Thread(() -> stopWhenIdle(Long.parseLong(args[1]))).start();
    while (true) {
      SocketChannel client = listener.accept();
      running.incrementAndGet();
      // Hive's parser and optimizer recurse deeply on long expressions.
      new Thread(null, () -> serve(client), "script", 64 << 20).start();
    }
  }

  private static void stopWhenIdle(long seconds) {
    try {
      while (running.get() > 0 || System.nanoTime() - lastUse < seconds * 1_000_000_000L) {
        Thread.sleep(1000);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    Runtime.getRuntime().halt(0);
  }

  private static void serve(SocketChannel client) {
    try (client) {
      byte[] text = Channels.newInputStream(client).readAllBytes();
      Request request = new Gson().fromJson(new String(text, StandardCharsets.UTF_8), Request.class);
      if (request.statements == null) {
        Runtime.getRuntime().halt(0);
      }
      var reply = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(client)));
      SessionStream err = channel(reply, 2);
      int status = 1;
      try (Script script = new Script(request, channel(reply, 1), err)) {
        status = script.run(request.statements);
      } catch (Exception e) {
        e.printStackTrace(err);
      }
      channel(reply, 0).print(status);
    } catch (IOException e) {
      e.printStackTrace();
    } finally {
      lastUse = System.nanoTime();
      running.decrementAndGet();
    }
  }

  private static SessionStream channel(DataOutputStream reply, int number) throws IOException {
    OutputStream frames =
        new OutputStream() {
          @Override
          public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            synchronized (reply) {
              reply.writeByte(number);
              reply.writeInt(length);
              reply.write(bytes, offset, length);
              reply.flush();
            }
          }
        };
    return new SessionStream(frames, true, "UTF-8");
  }
}
