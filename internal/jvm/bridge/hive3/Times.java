package hq;

import java.time.Instant;
import java.time.ZoneId;
import org.apache.hadoop.hive.common.type.Timestamp;
import org.apache.hadoop.hive.common.type.TimestampTZ;
import org.apache.hadoop.hive.serde2.io.DateWritableV2;
import org.apache.hadoop.hive.serde2.io.TimestampLocalTZWritable;
import org.apache.hadoop.hive.serde2.io.TimestampWritableV2;
import org.apache.hadoop.hive.serde2.typeinfo.TimestampLocalTZTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;

/** Dates and timestamps in the classes of Hive 3.1 and later. */
final class Times {
  private Times() {}

  /** Hive has one such type in a JVM, and sets its zone. */
  static TypeInfo instantType(String zone) {
    TypeInfoFactory.timestampLocalTZTypeInfo.setTimeZone(ZoneId.of(zone, ZoneId.SHORT_IDS));
    return TypeInfoFactory.timestampLocalTZTypeInfo;
  }

  static Object date(int days) {
    return new DateWritableV2(days);
  }

  static int days(Object writable) {
    return ((DateWritableV2) writable).getDays();
  }

  static Object timestamp(TypeInfo type, long seconds, int nanos) {
    if (type instanceof TimestampLocalTZTypeInfo) {
      return new TimestampLocalTZWritable(new TimestampTZ(seconds, nanos, ((TimestampLocalTZTypeInfo) type).timeZone()));
    }
    return new TimestampWritableV2(Timestamp.ofEpochSecond(seconds, nanos));
  }

  /** Reads a timestamp that has no zone as UTC. */
  static Instant instant(Object value) {
    if (value instanceof TimestampTZ) {
      return ((TimestampTZ) value).getZonedDateTime().toInstant();
    }
    return Instant.ofEpochSecond(((Timestamp) value).toEpochSecond(), ((Timestamp) value).getNanos());
  }
}
