import java.text.*;
import java.time.*;
import java.time.format.*;
import java.util.*;

/** Records how Java formats and parses, as Hive calls it: java Record.java 1500 > answers.txt */
public class Record {
  static final String[] PATTERNS = {
    "yyyy-MM-dd HH:mm:ss", "uuuu-MM-dd", "yyyyMMdd", "yyyyMMddHH", "yyyyMMddHHmmssSSS", "yy/M/d", "yyMMdd", "y-M-d H:m:s", "yyyy-MM", "HH:mm",
    "yyyy-MM-dd hh:mm:ss", "yyyy-MM-dd hh:mm a", "yyyy-MM-dd K a", "yyyy-MM-dd kk:mm", "dd/MMM/yyyy:HH:mm:ss Z", "EEE, d MMM yyyy HH:mm:ss",
    "EEEE MMMM d yyyy G", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "yyyy-MM-dd'T'HH:mmX", "yyyy-MM-dd HH:mm XX", "yyyy-DDD", "yyyy D", "YYYY-MM-dd",
    "YYYY-ww-E", "W F w u", "yyyy-MM-dd[ HH:mm[:ss]]", "h 'o''clock' '' S SSSSSS", "Q QQ QQQ QQQQ e ee eee c L LLL MMMMM EEEEE GGGG", "yyyyMMdd A", "n N", "g",
    "yyyy-MM-dd HH:mm x xx xxx xxxx xxxxx", "yyyy-MM-dd HH:mm O", "ZZZZ ZZZZZ OOOO XXXX", "yyyy-MM-dd HH:mm VV", "ppH pppd B", "yyyyy yyy DD", "ddd", "{", "b"
  };
  static final String[] ZONES = {"UTC", "America/Los_Angeles", "Asia/Kolkata", "Australia/Sydney", "GMT-03:30"};
  static final String[] DIALECTS = {"SMART", "STRICT", "LENIENT", "SIMPLE"};

  public static void main(String[] args) {
    Locale.setDefault(Locale.US);
    Random random = new Random(1);
    for (int i = Integer.parseInt(args[0]); i > 0; i--) {
      String pattern = PATTERNS[random.nextInt(PATTERNS.length)], dialect = DIALECTS[new int[] {0, 0, 0, 1, 2, 3, 3, 3}[random.nextInt(8)]];
      ZoneId zone = ZoneId.of(ZONES[random.nextInt(ZONES.length)]);
      long seconds = zone.getId().equals("UTC") && random.nextBoolean() ? random.nextLong(-62000000000L, 260000000000L) : random.nextLong(0, 2100000000L);
      Instant instant = Instant.ofEpochSecond(seconds, random.nextInt(1000) * 1000000);
      String text = "NULL", parsed = "NULL";
      try {
        text = dialect.equals("SIMPLE") ? simple(pattern, zone).format(Date.from(instant)) : modern(pattern, dialect, zone).format(instant);
      } catch (RuntimeException e) {
        // The pattern is not one of this dialect.
      }
      String input = random.nextBoolean() ? text : spoil(text, random);
      try {
        parsed = "" + parse(input, pattern, dialect, zone);
      } catch (RuntimeException e) {
        // Hive gives NULL.
      }
      System.out.println(String.join("|", dialect, zone.getId(), pattern, "" + instant.toEpochMilli(), text, input, parsed));
    }
  }

  static String spoil(String text, Random random) {
    int at = random.nextInt(text.length());
    char c = text.charAt(at);
    switch (random.nextInt(6)) {
      case 0: return text.substring(0, at) + text.substring(at + 1);
      case 1: return text + " x";
      case 2: return text.endsWith("M") ? text.toLowerCase() : text;
      default: return Character.isDigit(c) ? text.substring(0, at) + random.nextInt(10) + text.substring(at + 1) : text;
    }
  }

  static SimpleDateFormat simple(String pattern, ZoneId zone) {
    SimpleDateFormat format = new SimpleDateFormat(pattern);
    format.setTimeZone(TimeZone.getTimeZone(zone));
    format.set2DigitYearStart(Date.from(LocalDate.of(1945, 1, 1).atStartOfDay(zone).toInstant()));
    return format;
  }

  static DateTimeFormatter modern(String pattern, String dialect, ZoneId zone) {
    return new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern(pattern).toFormatter()
        .withResolverStyle(ResolverStyle.valueOf(dialect)).withZone(zone);
  }

  static long parse(String text, String pattern, String dialect, ZoneId zone) {
    if (dialect.equals("SIMPLE")) {
      return simple(pattern, zone).parse(text, new ParsePosition(0)).toInstant().getEpochSecond();
    }
    DateTimeFormatter formatter = modern(pattern, dialect, zone);
    try {
      return ZonedDateTime.parse(text, formatter).toEpochSecond();
    } catch (DateTimeException e) {
      return LocalDate.parse(text, formatter).atStartOfDay(zone).toEpochSecond();
    }
  }
}
