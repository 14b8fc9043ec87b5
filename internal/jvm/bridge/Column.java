package hq;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.common.type.HiveChar;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.common.type.HiveIntervalDayTime;
import org.apache.hadoop.hive.common.type.HiveIntervalYearMonth;
import org.apache.hadoop.hive.serde2.io.ByteWritable;
import org.apache.hadoop.hive.serde2.io.DoubleWritable;
import org.apache.hadoop.hive.serde2.io.HiveCharWritable;
import org.apache.hadoop.hive.serde2.io.HiveDecimalWritable;
import org.apache.hadoop.hive.serde2.io.HiveIntervalDayTimeWritable;
import org.apache.hadoop.hive.serde2.io.HiveIntervalYearMonthWritable;
import org.apache.hadoop.hive.serde2.io.HiveVarcharWritable;
import org.apache.hadoop.hive.serde2.io.ShortWritable;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector.PrimitiveCategory;
import org.apache.hadoop.hive.serde2.objectinspector.StandardUnionObjectInspector.StandardUnion;
import org.apache.hadoop.hive.serde2.typeinfo.CharTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.DecimalTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.PrimitiveTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;

/** Reads an encoded vector in place. Each value is a new standard writable, which a function may keep. */
final class Column {
  private final TypeInfo type;
  private final Layout layout;
  private final PrimitiveCategory primitive; // null for a nested type
  private final Column[] children;

  private Input in;
  private int nullBytes;
  private int nullsAt;
  private int slotsAt;
  private int dataAt;

  Column(TypeInfo type) {
    this.type = type;
    layout = Layout.of(type);
    primitive = type instanceof PrimitiveTypeInfo ? ((PrimitiveTypeInfo) type).getPrimitiveCategory() : null;
    children = Types.partsOf(type).stream().map(Column::new).toArray(Column[]::new);
  }

  /** Takes the next vector of a request. */
  void load(Input request) {
    in = request;
    in.count(); // the rows
    nullBytes = in.count() * Long.BYTES;
    nullsAt = in.skip(nullBytes);
    if (layout != Layout.STRUCT) {
      slotsAt = in.skip(in.count() * layout.width);
    }
    if (layout == Layout.BYTES || layout == Layout.LIST) {
      dataAt = in.skip(in.count());
    }
    for (Column child : children) {
      child.load(in);
    }
  }

  long word(int row) {
    return in.numbers.getLong(slotsAt + row * layout.width);
  }

  private long highWord(int row) {
    return in.numbers.getLong(slotsAt + row * layout.width + Long.BYTES);
  }

  private int offset(int row) {
    return (int) word(row);
  }

  private int length(int row) {
    return (int) (word(row) >>> Integer.SIZE);
  }

  byte[] bytes(int row) {
    return Arrays.copyOfRange(in.bytes, dataAt + offset(row), dataAt + offset(row) + length(row));
  }

  Object get(int row) {
    if (row >> 3 < nullBytes && (in.bytes[nullsAt + (row >> 3)] >> (row & 7) & 1) != 0) {
      return null;
    }
    switch (layout) {
      case WORD:
        return fromWord(word(row));
      case BYTES:
        return fromBytes(row);
      case WIDE:
        return fromWide(highWord(row), word(row));
      default:
        return nested(row);
    }
  }

  private Object fromWord(long word) {
    switch (primitive) {
      case BOOLEAN:
        return new BooleanWritable(word != 0);
      case BYTE:
        return new ByteWritable((byte) word);
      case SHORT:
        return new ShortWritable((short) word);
      case INT:
        return new IntWritable((int) word);
      case LONG:
        return new LongWritable(word);
      case FLOAT:
        return new FloatWritable((float) Double.longBitsToDouble(word));
      case DOUBLE:
        return new DoubleWritable(Double.longBitsToDouble(word));
      case DECIMAL:
        return decimal(BigDecimal.valueOf(word));
      case DATE:
        return Times.date((int) word);
      case INTERVAL_YEAR_MONTH:
        return new HiveIntervalYearMonthWritable(new HiveIntervalYearMonth((int) word));
      default:
        return null; // void
    }
  }

  private Object decimal(BigDecimal unscaled) {
    return new HiveDecimalWritable(HiveDecimal.create(unscaled.movePointLeft(((DecimalTypeInfo) type).scale())));
  }

  private Object fromWide(long high, long low) {
    switch (primitive) {
      case DECIMAL:
        return decimal(new BigDecimal(new BigInteger(ByteBuffer.allocate(2 * Long.BYTES).putLong(high).putLong(low).array())));
      case INTERVAL_DAY_TIME:
        return new HiveIntervalDayTimeWritable(new HiveIntervalDayTime(high, (int) low));
      default:
        return Times.timestamp(type, high, (int) low);
    }
  }

  private Object fromBytes(int row) {
    if (primitive == PrimitiveCategory.BINARY) {
      return new BytesWritable(bytes(row));
    }
    Text text = new Text();
    text.set(in.bytes, dataAt + offset(row), length(row));
    switch (primitive) {
      case VARCHAR:
        HiveVarcharWritable varchar = new HiveVarcharWritable();
        varchar.getTextValue().set(text);
        return varchar;
      case CHAR:
        return new HiveCharWritable(new HiveChar(text.toString(), ((CharTypeInfo) type).getLength()));
      default:
        return text;
    }
  }

  private Object nested(int row) {
    List<Object> values = new ArrayList<>();
    switch (type.getCategory()) {
      case UNION:
        return new StandardUnion((byte) word(row), children[(int) word(row)].get(row));
      case STRUCT:
        for (Column field : children) {
          values.add(field.get(row));
        }
        return values;
      case LIST:
        for (int i = offset(row), end = i + length(row); i < end; i++) {
          values.add(children[0].get(i));
        }
        return values;
      default:
        Map<Object, Object> entries = new LinkedHashMap<>();
        for (int i = offset(row), end = i + length(row); i < end; i++) {
          entries.put(children[0].get(i), children[1].get(i));
        }
        return entries;
    }
  }
}
