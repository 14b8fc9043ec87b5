package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.*;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.*;
import org.apache.hadoop.hive.serde2.SerDeUtils;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryArray;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.*;
import org.apache.hadoop.hive.serde2.typeinfo.*;
import org.apache.hadoop.io.Text;

/** Functions as users write them. They compile against Hive 2.3 and 4.1. */
@SuppressWarnings("deprecation")
public class Functions {
  static final ObjectInspector STRING = PrimitiveObjectInspectorFactory.javaStringObjectInspector;
  static final ObjectInspector LONG = PrimitiveObjectInspectorFactory.javaLongObjectInspector;

  static StructObjectInspector struct(String names, ObjectInspector... fields) {
    return ObjectInspectorFactory.getStandardStructObjectInspector(Arrays.asList(names.split(",")), Arrays.asList(fields));
  }

  @Description(name = "next", value = "_FUNC_(x) - what follows x", extended = "Example:\n  > SELECT _FUNC_(1);")
  public static class Next extends UDF {
    private final Text text = new Text();

    public Long evaluate(Long x) { return x == null ? null : x + 1; }
    public Double evaluate(Double x) { return x == null ? null : x + 0.5; }
    public HiveDecimal evaluate(HiveDecimal x) { return x == null ? null : x.multiply(HiveDecimal.create("1.5")); }

    public Text evaluate(Text x) {
      text.set(x + "+");
      return text;
    }
  }

  public static class Tally extends UDF {
    public Map<String, Integer> evaluate(List<String> words, String... more) {
      if (words == null) return null;
      Map<String, Integer> counts = new TreeMap<>();
      for (String word : words) counts.merge(String.valueOf(word), 1, Integer::sum);
      for (String word : more) counts.merge(word, 10, Integer::sum);
      return counts;
    }
  }

  /** Remembers the row before, and does not say so. */
  public static class Rank extends UDF {
    private String last;
    private int rank;

    public int evaluate(String key) {
      rank = key.equals(last) ? rank + 1 : 1;
      last = key;
      return rank;
    }
  }

  @UDFType(deterministic = false, stateful = true)
  public static class Sequence extends UDF {
    private long count;

    public long evaluate() { return ++count; }
  }

  public static class Trouble extends UDF {
    public String evaluate(String what) throws Exception {
      switch (what) {
        case "throw": throw new IllegalStateException("no luck");
        case "exit": System.err.println("last words"); System.exit(7); break;
        case "print": System.out.println("chatter " + System.in.read()); break;
        case "recurse": return evaluate(what) + what;
        case "hoard": for (List<long[]> all = new ArrayList<>(); ; ) all.add(new long[1 << 20]);
        case "pid": return java.lang.management.ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
        default: break;
      }
      if (what.startsWith("hang ")) { // in a program of its own, which says when it runs
        new ProcessBuilder("/bin/sh", "-c", "echo $$ $PPID > \"$0.part\"; mv \"$0.part\" \"$0\"; exec sleep 600", what.substring(5)).start().waitFor();
      }
      return what;
    }
  }

  abstract static class Generic extends GenericUDF {
    ObjectInspector argument;

    @Override
    public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
      if (arguments.length != 1) throw new UDFArgumentLengthException("takes one argument");
      argument = arguments[0];
      return result();
    }

    ObjectInspector result() { return STRING; }

    @Override
    public String getDisplayString(String[] children) { return getClass().getSimpleName() + Arrays.toString(children); }
  }

  /** Returns its argument, as Java's own objects. */
  public static class Same extends Generic {
    ObjectInspector result() { return ObjectInspectorUtils.getStandardObjectInspector(argument, ObjectInspectorUtils.ObjectInspectorCopyOption.JAVA); }

    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      return ObjectInspectorUtils.copyToStandardJavaObject(arguments[0].get(), argument);
    }
  }

  /** Spells what Java is given. */
  public static class Show extends Generic {
    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      return argument.getTypeName() + " " + SerDeUtils.getJSONString(arguments[0].get(), argument);
    }
  }

  /** Gives a decimal that must be rounded, or does not fit, and an array of structs. */
  public static class Thirds extends Generic {
    ObjectInspector result() {
      ObjectInspector third = PrimitiveObjectInspectorFactory.getPrimitiveJavaObjectInspector(TypeInfoFactory.getDecimalTypeInfo(6, 3));
      return struct("Third,parts", third, ObjectInspectorFactory.getStandardListObjectInspector(struct("n,text", LONG, STRING)));
    }

    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      HiveDecimal x = PrimitiveObjectInspectorUtils.getHiveDecimal(arguments[0].get(), (PrimitiveObjectInspector) argument);
      if (x == null) return null;
      return new Object[] {x.divide(HiveDecimal.create(3)), Arrays.asList(Arrays.asList(x.longValue(), x.toString()), null)};
    }
  }

  /** Reads the added file that a constant names, and a setting. */
  public static class Look extends Generic {
    private String setting;

    @Override
    public void configure(MapredContext context) { setting = context.getJobConf().get("example.setting"); }

    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      try {
        return setting + " " + Files.readAllLines(Paths.get(((ConstantObjectInspector) argument).getWritableConstantValue().toString()));
      } catch (IOException e) {
        throw new HiveException(e);
      }
    }
  }

  public static class Series extends GenericUDTF {
    private transient PrimitiveObjectInspector end;

    @Override
    public StructObjectInspector initialize(ObjectInspector[] arguments) {
      end = (PrimitiveObjectInspector) arguments[0];
      return struct("n,half", LONG, PrimitiveObjectInspectorFactory.getPrimitiveJavaObjectInspector(TypeInfoFactory.getDecimalTypeInfo(20, 1)));
    }

    public void process(Object[] arguments) throws HiveException {
      Object[] row = new Object[2];
      long last = arguments[0] == null ? 0 : PrimitiveObjectInspectorUtils.getLong(arguments[0], end);
      if (last < 0) throw new HiveException("a negative end");
      for (long n = 1; n <= last; n++) {
        row[0] = n;
        row[1] = HiveDecimal.create(java.math.BigInteger.valueOf(5 * n), 1);
        forward(row);
      }
    }

    public void close() {}
  }

  /** Gives its one row as it closes. */
  public static class Count extends GenericUDTF {
    private long rows;

    @Override
    public StructObjectInspector initialize(ObjectInspector[] arguments) { return struct("total", LONG); }

    public void process(Object[] arguments) { rows++; }

    public void close() throws HiveException { forward(new Object[] {rows}); }
  }

  public static class Mean extends UDAF {
    public static class Partial {
      double sum;
      long count;
    }

    public static class Evaluator implements UDAFEvaluator {
      private Partial partial = new Partial();

      public void init() { partial = new Partial(); }
      public Partial terminatePartial() { return partial.count == 0 ? null : partial; }
      public Double terminate() { return partial.count == 0 ? null : partial.sum / partial.count; }

      public boolean iterate(Double x) {
        if (x != null) {
          partial.sum += x;
          partial.count++;
        }
        return true;
      }

      public boolean merge(Partial other) {
        if (other != null) {
          partial.sum += other.sum;
          partial.count += other.count;
        }
        return true;
      }
    }
  }

  /**
   * Joins values of any type by a constant. It has three common habits: only the first step's init
   * notes the constant, merge casts to a SerDe's class, and terminate empties the buffer.
   */
  public static class Join extends AbstractGenericUDAFResolver {
    @Override
    public GenericUDAFEvaluator getEvaluator(TypeInfo[] arguments) { return new Evaluator(); }

    static class Buffer extends GenericUDAFEvaluator.AbstractAggregationBuffer {
      final List<String> items = new ArrayList<>();
    }

    public static class Evaluator extends GenericUDAFEvaluator implements java.io.Serializable {
      private String separator;
      private transient ObjectInspector item;

      @Override
      public ObjectInspector init(Mode mode, ObjectInspector[] arguments) throws HiveException {
        super.init(mode, arguments);
        if (mode == Mode.PARTIAL1 || mode == Mode.COMPLETE) {
          item = arguments[0];
          separator = ((ConstantObjectInspector) arguments[1]).getWritableConstantValue().toString();
        }
        return mode == Mode.PARTIAL1 ? ObjectInspectorFactory.getStandardListObjectInspector(STRING) : STRING;
      }

      public AggregationBuffer getNewAggregationBuffer() { return new Buffer(); }
      public void reset(AggregationBuffer buffer) { ((Buffer) buffer).items.clear(); }
      public void iterate(AggregationBuffer buffer, Object[] row) { ((Buffer) buffer).items.add(SerDeUtils.getJSONString(row[0], item)); }
      public Object terminatePartial(AggregationBuffer buffer) { return ((Buffer) buffer).items; }

      public void merge(AggregationBuffer buffer, Object partial) {
        if (partial == null) return;
        for (Object text : ((LazyBinaryArray) partial).getList()) ((Buffer) buffer).items.add(text.toString());
      }

      public Object terminate(AggregationBuffer buffer) {
        String joined = String.join(separator, ((Buffer) buffer).items);
        reset(buffer);
        return joined;
      }
    }
  }
}
