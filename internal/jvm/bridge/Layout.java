package hq;

import org.apache.hadoop.hive.serde2.typeinfo.DecimalTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.PrimitiveTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;

/** How an encoded vector holds a type: see hq/vector/encode.go. */
enum Layout {
  WORD(8),
  WIDE(16),
  /** Spans into bytes. */
  BYTES(8),
  /** Spans into children. */
  LIST(8),
  STRUCT(0),
  /** A tag, and a child for each alternative. */
  UNION(8);

  /** The bytes of a row's own slot. */
  final int width;

  Layout(int width) {
    this.width = width;
  }

  static Layout of(TypeInfo type) {
    switch (type.getCategory()) {
      case LIST:
      case MAP:
        return LIST;
      case STRUCT:
        return STRUCT;
      case UNION:
        return UNION;
      default:
        break;
    }
    switch (((PrimitiveTypeInfo) type).getPrimitiveCategory().name()) { // by name, since Hive 2 lacks one
      case "STRING":
      case "VARCHAR":
      case "CHAR":
      case "BINARY":
        return BYTES;
      case "DECIMAL":
        return ((DecimalTypeInfo) type).precision() > Types.NARROW_DIGITS ? WIDE : WORD;
      case "TIMESTAMP":
      case "TIMESTAMPLOCALTZ":
      case "INTERVAL_DAY_TIME":
        return WIDE;
      default:
        return WORD;
    }
  }
}
