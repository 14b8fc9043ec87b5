package hq;

import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.AggregationBuffer;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.Mode;

/** A UDAF over a window. As in Hive, each frame is aggregated afresh: terminate may use up its buffer. */
@SuppressWarnings("deprecation")
final class Window extends Function {
  private final GenericUDAFEvaluator evaluator;

  Window(Call call) throws Exception {
    super(call);
    evaluator = Aggregate.evaluator(call, true);
    returns(evaluator.init(Mode.COMPLETE, call.inspectors));
  }

  /** Takes a batch of arguments and then frames, and gives a result for each frame. */
  @Override
  void answer(Bridge.Operation operation, Input request, Output reply) throws Exception {
    call.load(request);
    for (int frames = request.count(); frames > 0; frames--) {
      AggregationBuffer buffer = evaluator.getNewAggregationBuffer();
      for (int row = request.count(), end = row + request.count(); row < end; row++) {
        evaluator.aggregate(buffer, call.arguments(row));
      }
      addResult(evaluator.evaluate(buffer));
    }
    Builder.writeBatch(reply, result);
  }

  @Override
  void close() throws Exception {
    evaluator.close();
  }
}
