import java.util.Random;

/** Records StrictMath's answers: java Record.java 100 > answers.txt */
public class Record {
  public static void main(String[] args) throws Exception {
    Random random = new Random(1);
    int count = Integer.parseInt(args[0]);
    for (String name : "exp log log10 sin cos tan asin acos atan sinh cosh tanh cbrt pow".split(" ")) {
      for (int i = 0; i < count; i++) {
        double x = draw(random), y = draw(random);
        Object answer = name.equals("pow") ? StrictMath.pow(x, y) : StrictMath.class.getMethod(name, double.class).invoke(null, x);
        System.out.println(name + " " + x + " " + (name.equals("pow") ? y : 0) + " " + answer);
      }
    }
  }

  static double draw(Random random) {
    double[] edges = {0, -0.0, 1, -1, 2, 0.5, Double.NaN, 1 / 0.0, -1 / 0.0, Double.MIN_VALUE, 709.9, -745, 1 + 1e-7};
    switch (random.nextInt(10)) {
      case 0: return edges[random.nextInt(edges.length)];
      case 1: return Double.longBitsToDouble(random.nextLong());
      case 2: return random.nextInt(100) - 20;
      case 3: return random.nextInt(100) * Math.PI / 2;
      case 4: case 5: return random.nextGaussian() * Math.pow(10, random.nextInt(20) - 11);
      case 6: return random.nextDouble() * 30;
      default: return random.nextDouble() * 2 - 1;
    }
  }
}
