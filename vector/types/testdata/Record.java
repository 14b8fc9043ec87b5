import java.util.Random;

/** Records how Java 17 prints floats: java Record.java 600 > floats.txt */
public class Record {
  public static void main(String[] args) {
    Random random = new Random(1);
    for (int i = Integer.parseInt(args[0]); i > 0; i--) {
      double d = draw(random);
      float f = random.nextInt(8) == 0 ? Float.intBitsToFloat(random.nextInt()) : (float) draw(random);
      System.out.printf("%x %s %x %s%n", Double.doubleToLongBits(d), d, Float.floatToIntBits(f), f);
    }
  }

  static double draw(Random random) {
    switch (random.nextInt(7)) {
      case 0: return Double.longBitsToDouble(random.nextLong());
      case 1: return Math.scalb(1.0, random.nextBoolean() ? random.nextInt(2100) - 1076 : random.nextInt(300) - 150);
      case 2: return random.nextLong() >> random.nextInt(64);
      case 3: return Double.parseDouble(random.nextInt(100) + "e" + (random.nextInt(90) - 45));
      case 4: return random.nextInt(100000000) / 100.0;
      case 5: return random.nextInt(50) * Double.MIN_VALUE;
      default: return random.nextGaussian() * Math.pow(10, random.nextInt(40) - 10);
    }
  }
}
