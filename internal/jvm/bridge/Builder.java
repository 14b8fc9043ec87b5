package hq;

import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.common.type.HiveIntervalDayTime;
import org.apache.hadoop.hive.common.type.HiveIntervalYearMonth;
import org.apache.hadoop.hive.serde2.io.HiveCharWritable;
import org.apache.hadoop.hive.serde2.io.HiveVarcharWritable;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.MapObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector.PrimitiveCategory;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.UnionObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.BooleanObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.ByteObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.DoubleObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.FloatObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.IntObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.LongObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.ShortObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.io.BinaryComparable;

/** Encodes a vector of the values that an inspector describes. It copies each, so a function may reuse its result. */
final class Builder {
  final TypeInfo type;
  private final ObjectInspector inspector;
  private final PrimitiveObjectInspector scalar; // null for a nested type
  private final PrimitiveCategory primitive;
  private final Layout layout;
  private final List<Builder> children = new ArrayList<>();

  private final BitSet nulls = new BitSet();
  private final Output slots = new Output();
  private final Output data = new Output();
  private int rows;

  Builder(ObjectInspector inspector) {
    if (inspector == null) {
      throw new Refusal("it gives null for the ObjectInspector of its result");
    }
    this.inspector = inspector;
    type = TypeInfoUtils.getTypeInfoFromObjectInspector(inspector);
    layout = Layout.of(type);
    scalar = inspector instanceof PrimitiveObjectInspector ? (PrimitiveObjectInspector) inspector : null;
    primitive = scalar == null ? null : scalar.getPrimitiveCategory();
    switch (inspector.getCategory()) {
      case LIST:
        children.add(new Builder(((ListObjectInspector) inspector).getListElementObjectInspector()));
        break;
      case MAP:
        children.add(new Builder(((MapObjectInspector) inspector).getMapKeyObjectInspector()));
        children.add(new Builder(((MapObjectInspector) inspector).getMapValueObjectInspector()));
        break;
      case STRUCT:
        ((StructObjectInspector) inspector).getAllStructFieldRefs().forEach(f -> children.add(new Builder(f.getFieldObjectInspector())));
        break;
      case UNION:
        ((UnionObjectInspector) inspector).getObjectInspectors().forEach(alternative -> children.add(new Builder(alternative)));
        break;
      default:
        break;
    }
  }

  /** Writes a batch of the columns, and leaves them empty. */
  static void writeBatch(Output out, Builder... columns) {
    out.putCount(columns[0].rows);
    for (Builder column : columns) {
      column.write(out);
    }
  }

  int rows() {
    return rows;
  }

  private void write(Output out) {
    out.putCount(rows);
    long[] words = nulls.toLongArray();
    out.putCount(words.length);
    for (long word : words) {
      out.putLong(word);
    }
    if (layout != Layout.STRUCT) {
      out.putCount(rows);
      out.put(slots);
    }
    if (layout == Layout.BYTES || layout == Layout.LIST) {
      out.putCount(data.size());
      out.put(data);
    }
    children.forEach(child -> child.write(out));
    clear();
  }

  /** Forgets the rows, and any half of one that a failure left. */
  void clear() {
    rows = 0;
    nulls.clear();
    slots.clear();
    data.clear();
    children.forEach(Builder::clear);
  }

  void add(Object value) {
    if (value == null || !(scalar == null ? addNested(value) : addPrimitive(value))) {
      addNull();
    }
    rows++;
  }

  private void addNull() {
    nulls.set(rows);
    for (int size = 0; size < layout.width; size += Long.BYTES) {
      slots.putLong(0);
    }
    if (layout != Layout.LIST) {
      children.forEach(child -> child.add(null));
    }
  }

  // The methods below return false, having added nothing, for a value that turns out to be NULL.

  private boolean addPrimitive(Object value) {
    switch (primitive) {
      case BOOLEAN:
        return addWord(((BooleanObjectInspector) scalar).get(value) ? 1 : 0);
      case BYTE:
        return addWord(((ByteObjectInspector) scalar).get(value));
      case SHORT:
        return addWord(((ShortObjectInspector) scalar).get(value));
      case INT:
        return addWord(((IntObjectInspector) scalar).get(value));
      case LONG:
        return addWord(((LongObjectInspector) scalar).get(value));
      case FLOAT:
        return addWord(Double.doubleToLongBits(((FloatObjectInspector) scalar).get(value)));
      case DOUBLE:
        return addWord(Double.doubleToLongBits(((DoubleObjectInspector) scalar).get(value)));
      case STRING:
      case BINARY:
        return addBytes((BinaryComparable) scalar.getPrimitiveWritableObject(value));
      case VOID:
        return false;
      default:
        return addRarer(value);
    }
  }

  private boolean addRarer(Object value) {
    switch (primitive) {
      case VARCHAR:
        return addBytes(((HiveVarcharWritable) scalar.getPrimitiveWritableObject(value)).getTextValue());
      case CHAR:
        return addBytes(((HiveCharWritable) scalar.getPrimitiveWritableObject(value)).getStrippedValue());
      case DECIMAL:
        return addDecimal((HiveDecimal) scalar.getPrimitiveJavaObject(value));
      case DATE:
        return addWord(Times.days(scalar.getPrimitiveWritableObject(value)));
      case INTERVAL_YEAR_MONTH:
        return addWord(((HiveIntervalYearMonth) scalar.getPrimitiveJavaObject(value)).getTotalMonths());
      case INTERVAL_DAY_TIME:
        HiveIntervalDayTime interval = (HiveIntervalDayTime) scalar.getPrimitiveJavaObject(value);
        Duration duration = Duration.ofSeconds(interval.getTotalSeconds(), interval.getNanos());
        return addWord(duration.getNano()) && addWord(duration.getSeconds());
      default:
        Instant time = Times.instant(scalar.getPrimitiveJavaObject(value));
        return addWord(time.getNano()) && addWord(time.getEpochSecond());
    }
  }

  private boolean addWord(long word) {
    slots.putLong(word);
    return true;
  }

  private boolean addSpan(int from, int to) {
    return addWord(from | (long) (to - from) << Integer.SIZE);
  }

  private boolean addBytes(BinaryComparable bytes) {
    if (bytes == null) {
      return false;
    }
    data.put(bytes.getBytes(), bytes.getLength());
    return addSpan(data.size() - bytes.getLength(), data.size());
  }

  private boolean addDecimal(HiveDecimal value) {
    HiveDecimal fitted = value == null ? null : HiveDecimal.enforcePrecisionScale(value, scalar.precision(), scalar.scale());
    if (fitted == null) {
      return false;
    }
    BigInteger unscaled = fitted.bigDecimalValue().setScale(scalar.scale(), RoundingMode.HALF_UP).unscaledValue();
    addWord(unscaled.longValue());
    return layout == Layout.WORD || addWord(unscaled.shiftRight(Long.SIZE).longValue());
  }

  private boolean addNested(Object value) {
    switch (inspector.getCategory()) {
      case LIST:
        return addList(((ListObjectInspector) inspector).getList(value));
      case MAP:
        return addMap(((MapObjectInspector) inspector).getMap(value));
      case STRUCT:
        StructObjectInspector struct = (StructObjectInspector) inspector;
        List<? extends StructField> fields = struct.getAllStructFieldRefs();
        for (int i = 0; i < fields.size(); i++) {
          children.get(i).add(struct.getStructFieldData(value, fields.get(i)));
        }
        return true;
      default:
        UnionObjectInspector union = (UnionObjectInspector) inspector;
        for (int tag = 0; tag < children.size(); tag++) {
          children.get(tag).add(tag == union.getTag(value) ? union.getField(value) : null);
        }
        return addWord(union.getTag(value));
    }
  }

  private boolean addList(List<?> list) {
    if (list == null) {
      return false;
    }
    Builder elements = children.get(0);
    int from = elements.rows;
    list.forEach(elements::add);
    return addSpan(from, elements.rows);
  }

  private boolean addMap(Map<?, ?> map) {
    if (map == null) {
      return false;
    }
    Builder keys = children.get(0);
    int from = keys.rows;
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      keys.add(entry.getKey());
      children.get(1).add(entry.getValue());
    }
    return addSpan(from, keys.rows);
  }
}
