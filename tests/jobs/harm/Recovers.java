// A JVM turns faults into these two exceptions, and stops its threads with others.
class Recovers {
  static int depth(int level) { return depth(level + 1) + 1; }

  public static void main(String[] arguments) {
    int caught = 0;
    for (int round = 0; round < 1000; ++round) {
      try {
        int[] none = null;
        none[0] = 1;
      } catch (NullPointerException error) { ++caught; }
    }
    try {
      depth(0);
    } catch (StackOverflowError error) { ++caught; }
    System.gc();
    System.out.println("caught " + caught);
  }
}
