package hq;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Queue;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFBridge;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.AggregationBuffer;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.Mode;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFParameterInfo;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver2;
import org.apache.hadoop.hive.ql.udf.generic.SimpleGenericUDAFParameterInfo;
import org.apache.hadoop.hive.serde2.ByteStream;
import org.apache.hadoop.hive.serde2.lazy.ByteArrayRef;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryFactory;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryStruct;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/**
 * A UDAF under GROUP BY. It takes the two steps of a Hive job, PARTIAL1 and FINAL, and its partial
 * results pass through LazyBinarySerDe between them: many functions cast to that SerDe's classes.
 * A state is any number of partial results, each after its length.
 */
@SuppressWarnings("deprecation")
final class Aggregate extends Function {
  private static final int DRAINED_ROWS = 2048;
  private static final int DRAINED_BYTES = 1 << 20;

  private final GenericUDAFEvaluator mapper;
  private final GenericUDAFEvaluator reducer;
  private final StructObjectInspector sent; // a struct around a partial result, which may be null
  private final StructObjectInspector received;

  private AggregationBuffer[] buffers = new AggregationBuffer[0]; // by group
  private final Queue<Integer> filled = new ArrayDeque<>();

  /**
   * Hive plans both steps on one evaluator. A task gets a copy of it if it is Serializable, so either
   * step may rely on what the other's init set; and otherwise a new one (AggregationDesc).
   */
  Aggregate(Call call) throws Exception {
    super(call);
    mapper = evaluator(call, false);
    reducer = evaluator(call, false);
    ObjectInspector partial = wrap(mapper.init(Mode.PARTIAL1, call.inspectors));
    received = (StructObjectInspector) LazyBinaryUtils.getLazyBinaryObjectInspectorFromTypeInfo(TypeInfoUtils.getTypeInfoFromObjectInspector(partial));
    ObjectInspector[] partials = {received.getAllStructFieldRefs().get(0).getFieldObjectInspector()};
    if (mapper instanceof Serializable) {
      reducer.init(Mode.PARTIAL1, call.inspectors);
      mapper.init(Mode.FINAL, partials);
      partial = wrap(mapper.init(Mode.PARTIAL1, call.inspectors));
    }
    sent = (StructObjectInspector) partial;
    returns(reducer.init(Mode.FINAL, partials));
  }

  private static StructObjectInspector wrap(ObjectInspector partial) {
    return ObjectInspectorFactory.getStandardStructObjectInspector(Collections.singletonList("partial"), Collections.singletonList(partial));
  }

  static GenericUDAFEvaluator evaluator(Call call, boolean windowing) throws Exception {
    Object instance = Classes.instantiate(call.function);
    GenericUDAFResolver resolver = instance instanceof UDAF ? new GenericUDAFBridge((UDAF) instance) : (GenericUDAFResolver) instance;
    GenericUDAFParameterInfo parameters = new SimpleGenericUDAFParameterInfo(call.inspectors, windowing, false, false);
    GenericUDAFEvaluator evaluator = resolver instanceof GenericUDAFResolver2
        ? ((GenericUDAFResolver2) resolver).getEvaluator(parameters)
        : resolver.getEvaluator(parameters.getParameters());
    if (evaluator == null) {
      throw new Refusal("it has no evaluator for these arguments");
    }
    MapredContext context = call.contextFor(evaluator, GenericUDAFEvaluator.class);
    if (context != null) {
      evaluator.configure(context);
    }
    return evaluator;
  }

  @Override
  void answer(Bridge.Operation operation, Input request, Output reply) throws Exception {
    switch (operation) {
      case UPDATE:
        update(request);
        reply.putFlag(heapIsCrowded());
        break;
      case DRAIN:
        drain(reply);
        break;
      default:
        terminate(request, reply);
    }
  }

  private void update(Input request) throws Exception {
    int rows = call.load(request);
    for (int row = 0; row < rows; row++) {
      int group = request.count();
      if (group >= buffers.length) {
        buffers = Arrays.copyOf(buffers, 2 * group + 1);
      }
      if (buffers[group] == null) {
        buffers[group] = mapper.getNewAggregationBuffer();
        filled.add(group);
      }
      mapper.aggregate(buffers[group], call.arguments(row));
    }
  }

  /** Tells hq to drain the buffers, whose size nobody knows. */
  private static boolean heapIsCrowded() {
    if (usedShare() < 0.7) {
      return false;
    }
    System.gc();
    return usedShare() > 0.4;
  }

  private static double usedShare() {
    Runtime runtime = Runtime.getRuntime();
    return (double) (runtime.totalMemory() - runtime.freeMemory()) / runtime.maxMemory();
  }

  /** Gives some groups with their states, and forgets them. */
  private void drain(Output reply) throws Exception {
    Builder groups = new Builder(PrimitiveObjectInspectorFactory.javaIntObjectInspector);
    Builder states = new Builder(PrimitiveObjectInspectorFactory.javaByteArrayObjectInspector);
    ByteStream.Output encoded = new ByteStream.Output();
    for (long size = 0; !filled.isEmpty() && groups.rows() < DRAINED_ROWS && size < DRAINED_BYTES; size += encoded.getLength()) {
      int group = filled.remove();
      encoded.reset();
      Object[] partial = {mapper.evaluate(buffers[group])};
      LazyBinarySerDe.serialize(encoded, partial, sent, false, new LazyBinarySerDe.BooleanRef(true));
      buffers[group] = null;
      groups.add(group);
      states.add(encoded.toByteArray());
    }
    reply.putFlag(!filled.isEmpty());
    Builder.writeBatch(reply, groups, states);
  }

  private void terminate(Input request, Output reply) throws Exception {
    Column states = new Column(TypeInfoFactory.binaryTypeInfo);
    int rows = request.count();
    states.load(request);
    for (int row = 0; row < rows; row++) {
      AggregationBuffer buffer = reducer.getNewAggregationBuffer();
      for (ByteBuffer state = ByteBuffer.wrap(states.bytes(row)); state.hasRemaining(); ) {
        byte[] partial = new byte[state.getInt()];
        state.get(partial);
        reducer.aggregate(buffer, new Object[] {decode(partial)});
      }
      addResult(reducer.evaluate(buffer));
    }
    Builder.writeBatch(reply, result);
  }

  private Object decode(byte[] partial) {
    ByteArrayRef bytes = new ByteArrayRef();
    bytes.setData(partial);
    LazyBinaryStruct struct = (LazyBinaryStruct) LazyBinaryFactory.createLazyBinaryObject(received);
    struct.init(bytes, 0, partial.length);
    return struct.getField(0);
  }

  @Override
  void close() throws Exception {
    mapper.close();
    reducer.close();
  }
}
