package hq;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A request, read from start to end. */
final class Input {
  final byte[] bytes;
  final ByteBuffer numbers;
  private int position;

  Input(byte[] bytes) {
    this.bytes = bytes;
    numbers = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Reads a varint. */
  int count() {
    int value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = bytes[position++];
      value |= (next & 0x7f) << shift;
      if (next >= 0) {
        return value;
      }
    }
  }

  boolean flag() {
    return count() != 0;
  }

  /** Passes over some bytes, and returns where they start. */
  int skip(int size) {
    position += size;
    return position - size;
  }

  String string() {
    int size = count();
    return new String(bytes, skip(size), size, StandardCharsets.UTF_8);
  }

  List<String> strings() {
    List<String> strings = new ArrayList<>();
    for (int left = count(); left > 0; left--) {
      strings.add(string());
    }
    return strings;
  }
}
