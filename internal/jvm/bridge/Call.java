package hq;

import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** One use of a function's class, and the reader of its arguments. */
final class Call {
  final String kind;
  final Class<?> function;
  final ObjectInspector[] inspectors;
  /** The type that the plan has for the result, or null while it is being planned. */
  final TypeInfo planned;

  private final Statement statement;
  private final Column[] columns; // null for a constant, which batches leave out
  private final Object[] constants;

  Call(Input request, Statement statement, boolean runs) {
    this.statement = statement;
    kind = request.string();
    function = statement.load(request.string());
    planned = runs ? Types.read(request, statement.zone) : null;
    columns = new Column[request.count()];
    constants = new Object[columns.length];
    inspectors = new ObjectInspector[columns.length];
    for (int i = 0; i < columns.length; i++) {
      readArgument(request, i);
    }
  }

  private void readArgument(Input request, int i) {
    TypeInfo type = Types.read(request, statement.zone);
    inspectors[i] = TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(type);
    Column column = new Column(type);
    if (!request.flag()) {
      columns[i] = column;
      return;
    }
    request.count(); // a batch of one row
    column.load(request);
    constants[i] = column.get(0);
    if (type.getCategory() != ObjectInspector.Category.UNION) {
      inspectors[i] = ObjectInspectorUtils.getConstantObjectInspector(inspectors[i], column.get(0));
    }
  }

  /** Returns the argument of a function's configure, or null if that is not to be called. */
  MapredContext contextFor(Object instance, Class<?> base) throws NoSuchMethodException {
    return planned == null ? null : statement.contextFor(instance, base);
  }

  /** Takes a batch of arguments from a request, and returns its number of rows. */
  int load(Input request) {
    int rows = request.count();
    for (Column column : columns) {
      if (column != null) {
        column.load(request);
      }
    }
    return rows;
  }

  Object argument(int i, int row) {
    return columns[i] == null ? constants[i] : columns[i].get(row);
  }

  Object[] arguments(int row) {
    Object[] arguments = new Object[columns.length];
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = argument(i, row);
    }
    return arguments;
  }
}
