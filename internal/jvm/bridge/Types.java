package hq;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.hive.serde2.typeinfo.ListTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.MapTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.StructTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;
import org.apache.hadoop.hive.serde2.typeinfo.UnionTypeInfo;

/** Types in messages. They are trees and not text, since a field may have any name. */
final class Types {
  /** The most digits of a DECIMAL that hq holds in 64 bits. */
  static final int NARROW_DIGITS = 18;

  private Types() {}

  static TypeInfo read(Input in, String zone) {
    String name = in.string();
    List<String> fields = in.strings();
    List<TypeInfo> parts = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      parts.add(read(in, zone));
    }
    switch (name) {
      case "array":
        return TypeInfoFactory.getListTypeInfo(parts.get(0));
      case "map":
        return TypeInfoFactory.getMapTypeInfo(parts.get(0), parts.get(1));
      case "struct":
        return TypeInfoFactory.getStructTypeInfo(fields, parts);
      case "uniontype":
        return TypeInfoFactory.getUnionTypeInfo(parts);
      case "timestamp with local time zone":
        return Times.instantType(zone);
      default:
        return TypeInfoFactory.getPrimitiveTypeInfo(name);
    }
  }

  static void write(TypeInfo type, Output out) {
    List<TypeInfo> parts = partsOf(type);
    List<String> fields = type instanceof StructTypeInfo ? ((StructTypeInfo) type).getAllStructFieldNames() : Collections.emptyList();
    out.putString(type.getTypeName().replaceFirst("(?s)<.*", ""));
    out.putCount(fields.size());
    fields.forEach(out::putString);
    out.putCount(parts.size());
    parts.forEach(part -> write(part, out));
  }

  static List<TypeInfo> partsOf(TypeInfo type) {
    switch (type.getCategory()) {
      case LIST:
        return Collections.singletonList(((ListTypeInfo) type).getListElementTypeInfo());
      case MAP:
        return Arrays.asList(((MapTypeInfo) type).getMapKeyTypeInfo(), ((MapTypeInfo) type).getMapValueTypeInfo());
      case STRUCT:
        return ((StructTypeInfo) type).getAllStructFieldTypeInfos();
      case UNION:
        return ((UnionTypeInfo) type).getAllUnionObjectTypeInfos();
      default:
        return Collections.emptyList();
    }
  }
}
