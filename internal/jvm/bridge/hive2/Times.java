package hq;

import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import org.apache.hadoop.hive.serde2.io.DateWritable;
import org.apache.hadoop.hive.serde2.io.TimestampWritable;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;

/** Dates and timestamps in the classes of Hive 2, where a timestamp is a wall clock in the JVM's zone. */
final class Times {
  private Times() {}

  static TypeInfo instantType(String zone) {
    throw new Refusal("the jars of Hive 2 have no TIMESTAMP WITH LOCAL TIME ZONE");
  }

  static Object date(int days) {
    return new DateWritable(days);
  }

  static int days(Object writable) {
    return ((DateWritable) writable).getDays();
  }

  static Object timestamp(TypeInfo type, long seconds, int nanos) {
    return new TimestampWritable(Timestamp.valueOf(LocalDateTime.ofEpochSecond(seconds, nanos, ZoneOffset.UTC)));
  }

  /** Reads a timestamp's wall clock as UTC. */
  static Instant instant(Object value) {
    return ((Timestamp) value).toLocalDateTime().toInstant(ZoneOffset.UTC);
  }
}
