package hq;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

/**
 * A GenericUDTF. It runs on a thread of its own, which waits while hq takes each batch of its rows,
 * so that one row of arguments may give any number.
 */
final class Table extends Function {
  private interface Work {
    void run() throws Exception;
  }

  /** Unwinds a function whose rows are no longer wanted. Functions catch Exception, and seldom Error. */
  private static final class Abandoned extends Error {
    private static final long serialVersionUID = 1;
  }

  private final GenericUDTF udtf;
  private final ExecutorService thread = Executors.newSingleThreadExecutor();
  private final BlockingQueue<Object> replies = new SynchronousQueue<>(); // each an Output or a Throwable
  private final Builder sources = new Builder(PrimitiveObjectInspectorFactory.javaIntObjectInspector);
  private int limit;
  private int row;
  private boolean finished;

  Table(Call call) throws Exception {
    super(call);
    udtf = (GenericUDTF) Classes.instantiate(call.function);
    udtf.setCollector(this::collect);
    MapredContext context = call.contextFor(udtf, GenericUDTF.class);
    if (context != null) {
      udtf.configure(context);
    }
    List<String> names = new ArrayList<>();
    while (names.size() < call.inspectors.length) {
      names.add("_col" + names.size());
    }
    returns(udtf.initialize(ObjectInspectorFactory.getStandardStructObjectInspector(names, Arrays.asList(call.inspectors))));
  }

  @Override
  void answer(Bridge.Operation operation, Input request, Output reply) throws Throwable {
    if (operation != Bridge.Operation.MORE) {
      limit = request.count();
      finished = operation == Bridge.Operation.FINISH;
      Work work = finished ? this::finish : () -> process(request);
      thread.execute(() -> run(work));
    }
    Object next = replies.take();
    if (next instanceof Throwable) {
      throw (Throwable) next;
    }
    reply.put((Output) next);
  }

  private void process(Input request) throws Exception {
    int rows = call.load(request);
    for (row = 0; row < rows; row++) {
      udtf.process(call.arguments(row));
    }
  }

  private void finish() throws Exception {
    row = 0;
    udtf.close();
  }

  private void run(Work work) {
    Object last;
    try {
      work.run();
      last = batch(false);
    } catch (Abandoned e) {
      return;
    } catch (Throwable thrown) {
      last = thrown;
    }
    hand(last);
  }

  private void collect(Object output) {
    sources.add(row);
    addResult(output);
    if (result.rows() == limit && !hand(batch(true))) {
      throw new Abandoned();
    }
  }

  private Output batch(boolean more) {
    Output batch = new Output();
    batch.putFlag(more);
    Builder.writeBatch(batch, sources, result);
    return batch;
  }

  /** Waits until hq takes a reply, or returns false once it never will. */
  private boolean hand(Object reply) {
    try {
      if (!thread.isShutdown()) {
        replies.put(reply);
        return true;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return false;
  }

  /** A function that did not finish, as under a LIMIT, is closed for the sake of what it holds. */
  @Override
  void close() throws Exception {
    thread.shutdownNow();
    thread.awaitTermination(Long.MAX_VALUE, TimeUnit.SECONDS);
    if (!finished) {
      udtf.setCollector(unwanted -> {});
      udtf.close();
    }
  }
}
