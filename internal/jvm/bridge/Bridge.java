package hq;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Serves hq's requests, with a thread for each pair of inherited pipes. The messages are described in
 * wire.go. Standard output is not one of the pipes, so a function may print.
 */
public final class Bridge {
  /** In the order of the operations in wire.go. */
  enum Operation { PREPARE, DESCRIBE, OPEN, CLOSE, EVALUATE, FINISH, MORE, UPDATE, DRAIN, FINAL }

  private static final Operation[] OPERATIONS = Operation.values();
  private static final int FIRST_PIPE = 3;
  private static final int PROBE = 0; // the number of a function that is opened only for its type
  private static final int FRAMES_SHOWN = 3;
  private static final int CAUSES_SHOWN = 8;
  private static final Map<Integer, Function> FUNCTIONS = new ConcurrentHashMap<>();

  private static volatile Statement statement;

  private Bridge() {}

  /** Runs until standard input ends, as it does however hq dies. The argument counts the pairs of pipes. */
  public static void main(String[] args) throws IOException {
    InputStream lifeline = System.in;
    System.setIn(new ByteArrayInputStream(new byte[0]));
    try {
      for (int i = 0; i < Integer.parseInt(args[0]); i++) {
        InputStream requests = new FileInputStream("/dev/fd/" + (FIRST_PIPE + 2 * i));
        OutputStream replies = new FileOutputStream("/dev/fd/" + (FIRST_PIPE + 2 * i + 1));
        new Thread(() -> serve(new DataInputStream(requests), replies), "hq-" + i).start();
      }
      lifeline.read();
    } catch (IOException e) {
      e.printStackTrace();
    } finally {
      die();
    }
  }

  /** Ends the process group that hq made for this JVM, which holds any program that a function started. */
  private static void die() {
    try {
      new ProcessBuilder("/bin/sh", "-c", "kill -KILL 0").start().waitFor();
    } catch (IOException | InterruptedException e) {
      e.printStackTrace();
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  private static void serve(DataInputStream requests, OutputStream replies) {
    Output reply = new Output();
    try {
      while (true) {
        byte[] request = new byte[Integer.reverseBytes(requests.readInt())];
        requests.readFully(request);
        try {
          reply.begin(true);
          answer(new Input(request), reply);
        } catch (Throwable thrown) {
          reply.begin(false);
          reply.putString(explain(thrown));
        }
        reply.send(replies);
      }
    } catch (Throwable broken) {
      broken.printStackTrace();
    } finally {
      die();
    }
  }

  private static void answer(Input request, Output reply) throws Throwable {
    Operation operation = OPERATIONS[request.count()];
    int number = request.count();
    if (operation == Operation.PREPARE) {
      statement = new Statement(request, statement);
      return;
    }
    Thread.currentThread().setContextClassLoader(statement.loader);
    switch (operation) {
      case DESCRIBE:
        Classes.describe(statement.load(request.string()), reply);
        break;
      case OPEN:
        Function function = Function.open(new Call(request, statement, number != PROBE));
        Types.write(function.result.type, reply);
        if (number != PROBE) {
          FUNCTIONS.put(number, function);
        }
        break;
      case CLOSE:
        FUNCTIONS.remove(number).close();
        break;
      default:
        FUNCTIONS.get(number).answer(operation, request, reply);
    }
  }

  /** Returns each cause that adds something, and where the last was thrown. */
  private static String explain(Throwable thrown) {
    if (thrown instanceof Refusal) {
      return thrown.getMessage();
    }
    StringBuilder text = new StringBuilder();
    for (int depth = 0; thrown.getCause() != null && depth < CAUSES_SHOWN; depth++) {
      boolean wrapper = thrown instanceof InvocationTargetException || thrown.getCause().toString().equals(thrown.getMessage());
      if (!wrapper) {
        text.append(thrown).append("\ncaused by ");
      }
      thrown = thrown.getCause();
    }
    text.append(thrown);
    StackTraceElement[] frames = thrown.getStackTrace();
    for (int i = 0; i < Math.min(frames.length, FRAMES_SHOWN); i++) {
      if (frames[i].getClassName().matches("(hq|sun\\.reflect|jdk\\.internal\\.reflect)\\..*")) {
        break;
      }
      text.append("\n\tat ").append(frames[i]);
    }
    return text.toString();
  }
}
