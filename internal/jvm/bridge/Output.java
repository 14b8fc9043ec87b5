package hq;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Bytes that grow: a reply, or a part of a vector. */
final class Output {
  private static final int MAX_BYTES = 1 << 30;

  private byte[] bytes = new byte[64];
  private ByteBuffer numbers = view(bytes);
  private int size;

  private static ByteBuffer view(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  int size() {
    return size;
  }

  void clear() {
    size = 0;
  }

  /** Adds room, and returns where it starts. It may replace the array. */
  private int extend(int more) {
    if (more > bytes.length - size) {
      if (more > MAX_BYTES - size) {
        throw new Refusal("the results for one batch of rows are over 1 GB");
      }
      bytes = Arrays.copyOf(bytes, (int) Math.min(MAX_BYTES, 2L * (size + more)));
      numbers = view(bytes);
    }
    size += more;
    return size - more;
  }

  void putInt(int value) {
    int at = extend(Integer.BYTES);
    numbers.putInt(at, value);
  }

  void putLong(long value) {
    int at = extend(Long.BYTES);
    numbers.putLong(at, value);
  }

  /** Adds a varint. */
  void putCount(int value) {
    do {
      int at = extend(1);
      bytes[at] = (byte) (value < 0x80 ? value : value | 0x80);
      value >>>= 7;
    } while (value != 0);
  }

  void putFlag(boolean value) {
    putCount(value ? 1 : 0);
  }

  void put(byte[] source, int length) {
    int at = extend(length);
    System.arraycopy(source, 0, bytes, at, length);
  }

  void put(Output source) {
    put(source.bytes, source.size);
  }

  void putString(String value) {
    byte[] encoded = value.getBytes(StandardCharsets.UTF_8);
    putCount(encoded.length);
    put(encoded, encoded.length);
  }

  /** Starts a reply, with room for its length. */
  void begin(boolean succeeded) {
    clear();
    putInt(0);
    putFlag(succeeded);
  }

  void send(OutputStream pipe) throws IOException {
    numbers.putInt(0, size - Integer.BYTES);
    pipe.write(bytes, 0, size);
  }
}
