package hq;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;

/** What can be known of a function's class without running it. */
@SuppressWarnings("deprecation")
final class Classes {
  private Classes() {}

  static String fileOf(String name) {
    return name.replace('.', '/') + ".class";
  }

  static Object instantiate(Class<?> function) throws ReflectiveOperationException {
    Constructor<?> constructor = function.getDeclaredConstructor();
    constructor.setAccessible(true);
    return constructor.newInstance();
  }

  /** Writes the kind of a function, as kinds.go spells it, and its manual. */
  static void describe(Class<?> function, Output reply) throws Exception {
    reply.putString(kindOf(function));
    Description manual = function.getAnnotation(Description.class);
    reply.putString(manual == null ? "" : manual.value());
    reply.putString(manual == null ? "" : manual.extended());
  }

  static String kindOf(Class<?> function) throws Exception {
    if (UDF.class.isAssignableFrom(function) || GenericUDF.class.isAssignableFrom(function)) {
      UDFType type = function.getAnnotation(UDFType.class);
      if (type != null && type.stateful()) {
        return "stateful";
      }
      return type == null || type.deterministic() ? "udf" : "volatile";
    }
    if (GenericUDTF.class.isAssignableFrom(function)) {
      return closeIsEmpty(function.getMethod("close").getDeclaringClass()) ? "udtf" : "closing";
    }
    if (UDAF.class.isAssignableFrom(function) || GenericUDAFResolver.class.isAssignableFrom(function)) {
      return "udaf";
    }
    throw new Refusal("its class does not implement UDF, GenericUDF, GenericUDTF, UDAF or GenericUDAFResolver");
  }

  /** Reports whether the code of a class's close() is one instruction, which can only be a return. */
  private static boolean closeIsEmpty(Class<?> function) throws IOException {
    try (InputStream file = function.getResourceAsStream("/" + fileOf(function.getName()))) {
      DataInputStream in = new DataInputStream(new BufferedInputStream(file));
      skip(in, 8); // the magic number and version
      List<String> texts = readConstants(in);
      skip(in, 6); // the flags, the class and its superclass
      skip(in, 2 * in.readUnsignedShort()); // the interfaces
      hasEmptyClose(in, texts); // passes over the fields, which are laid out as methods are
      return hasEmptyClose(in, texts);
    }
  }

  /** Returns the constant pool, with "" for each entry that is not text. */
  private static List<String> readConstants(DataInputStream in) throws IOException {
    final int text = 1;
    final int[] sizeOfTag = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    List<String> texts = new ArrayList<>();
    texts.add("");
    for (int count = in.readUnsignedShort(); texts.size() < count; ) {
      int tag = in.readUnsignedByte();
      texts.add(tag == text ? in.readUTF() : "");
      skip(in, sizeOfTag[tag]);
      if (sizeOfTag[tag] == 8) { // a long or a double takes two entries
        texts.add("");
      }
    }
    return texts;
  }

  private static boolean hasEmptyClose(DataInputStream in, List<String> texts) throws IOException {
    for (int members = in.readUnsignedShort(); members > 0; members--) {
      skip(in, 2); // the flags
      String signature = texts.get(in.readUnsignedShort()) + texts.get(in.readUnsignedShort());
      for (int attributes = in.readUnsignedShort(); attributes > 0; attributes--) {
        String attribute = texts.get(in.readUnsignedShort());
        int size = in.readInt();
        if (signature.equals("close()V") && attribute.equals("Code")) {
          skip(in, 4); // the sizes of the stack and the locals
          return in.readInt() == 1;
        }
        skip(in, size);
      }
    }
    return false;
  }

  private static void skip(DataInputStream in, int size) throws IOException {
    in.readFully(new byte[size]);
  }
}
