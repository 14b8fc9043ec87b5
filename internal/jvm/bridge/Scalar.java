package hq;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF.DeferredObject;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDFUtils.ConversionHelper;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory.ObjectInspectorOptions;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** A UDF or a GenericUDF. */
@SuppressWarnings("deprecation")
final class Scalar extends Function {
  /** Computes the result for the current row. */
  private interface Evaluator {
    Object evaluate() throws Exception;
  }

  private final Object instance;
  private final Evaluator evaluator;
  private int row;

  Scalar(Call call) throws Exception {
    super(call);
    instance = Classes.instantiate(call.function);
    evaluator = instance instanceof UDF ? reflective((UDF) instance) : generic((GenericUDF) instance);
  }

  /** Does without GenericUDFBridge, which would first load every one of Hive's own functions. */
  private Evaluator reflective(UDF udf) throws Exception {
    List<TypeInfo> types = new ArrayList<>();
    for (ObjectInspector inspector : call.inspectors) {
      types.add(TypeInfoUtils.getTypeInfoFromObjectInspector(inspector));
    }
    Method method = udf.getResolver().getEvalMethod(types);
    method.setAccessible(true);
    ConversionHelper conversion = new ConversionHelper(method, call.inspectors);
    returns(ObjectInspectorFactory.getReflectionObjectInspector(method.getGenericReturnType(), ObjectInspectorOptions.JAVA));
    return () -> method.invoke(udf, conversion.convertIfNecessary(call.arguments(row)));
  }

  private Evaluator generic(GenericUDF udf) throws Exception {
    MapredContext context = call.contextFor(udf, GenericUDF.class);
    if (context != null) {
      udf.configure(context);
    }
    ObjectInspector inspector = udf.initialize(call.inspectors.clone());
    returns(inspector);
    if (inspector instanceof ConstantObjectInspector && call.kind.equals("udf")) { // as ExprNodeGenericFuncEvaluator has it
      return ((ConstantObjectInspector) inspector)::getWritableConstantValue;
    }
    DeferredObject[] arguments = new DeferredObject[call.inspectors.length];
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = new Argument(i);
    }
    return () -> udf.evaluate(arguments);
  }

  private final class Argument implements DeferredObject {
    private final int position;

    Argument(int position) {
      this.position = position;
    }

    @Override
    public void prepare(int version) {}

    @Override
    public Object get() {
      return call.argument(position, row);
    }
  }

  @Override
  void answer(Bridge.Operation operation, Input request, Output reply) throws Exception {
    result.clear();
    int rows = call.load(request);
    for (row = 0; row < rows; row++) {
      addResult(evaluator.evaluate());
    }
    Builder.writeBatch(reply, result);
  }

  @Override
  void close() throws Exception {
    if (instance instanceof GenericUDF) {
      ((GenericUDF) instance).close();
    }
  }
}
