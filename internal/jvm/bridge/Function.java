package hq;

import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorConverters;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorConverters.Converter;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** An instance of a user's class. One worker of hq uses it, always through the same thread. */
abstract class Function {
  final Call call;
  Builder result;
  private Converter converter;

  Function(Call call) {
    this.call = call;
  }

  static Function open(Call call) throws Exception {
    switch (call.kind) {
      case "udtf":
      case "closing":
        return new Table(call);
      case "udaf":
        return new Aggregate(call);
      case "window":
        return new Window(call);
      default:
        return new Scalar(call);
    }
  }

  /** Notes the inspector of the results. Their type can differ from the plan's, once an argument has been folded to a constant. */
  final void returns(ObjectInspector inspector) {
    result = new Builder(inspector);
    if (call.planned != null && !call.planned.getTypeName().equalsIgnoreCase(result.type.getTypeName())) {
      ObjectInspector planned = TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(call.planned);
      converter = ObjectInspectorConverters.getConverter(inspector, planned);
      result = new Builder(planned);
    }
  }

  final void addResult(Object value) {
    result.add(converter == null ? value : converter.convert(value));
  }

  abstract void answer(Bridge.Operation operation, Input request, Output reply) throws Throwable;

  abstract void close() throws Exception;
}
