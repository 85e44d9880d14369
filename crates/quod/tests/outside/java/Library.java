import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.function.*;

/** Shows what the language and the library compute. Each call of `see` is compared with the JVM's. */
public class Library {
    static void see(Object value) { System.out.println(("" + value).hashCode()); }

    enum Colour { RED, GREEN { @Override int shade() { return 2; } }; int shade() { return 1; } }
    record Point(int x, double y, String name) {}
    interface Shape { int sides(); default String describe() { return "sides: " + sides(); } }
    static abstract class Base implements Shape { static String log = "base"; long size = 1L << 40; public String toString() { return describe(); } }
    static class Square extends Base implements Cloneable {
        static { log += " square"; }
        public int sides() { return 4; }
        public String describe() { return "square, " + super.describe(); }
        Square twin() throws Exception { return (Square) clone(); }
    }
    static class Broken { static int value = 1 / Integer.parseInt("0"); }
    static class Resource implements AutoCloseable { public void close() { see("closed"); } }
    interface Action { void run() throws Exception; }

    static void attempt(Action action) {
        try { action.run(); see("fine"); } catch (Throwable thrown) { see(thrown.getClass().getSimpleName()); }
    }

    static int depth(int n) { try { return n == 0 ? 0 : 1 + depth(n - 1); } finally { Base.log += n; } }

    public static void main(String[] arguments) throws Exception {
        see(Base.log); see(new Square().twin()); see(Base.log + depth(3) + Base.log); see(new Square().twin().size);
        for (Colour colour : Colour.values()) switch (colour) { case RED -> see(colour); default -> see(colour.shade() + colour.name()); }
        see(new Point(1, 2.5, "p")); see(new Point(1, 2, "p").equals(new Point(1, 2, "p"))); see(new Point(3, 1, null).hashCode());
        switch ("two") { case "one": see(1); case "two": see(2); case "three": see(3); }
        try (Resource resource = new Resource()) { throw new IllegalStateException("x"); } catch (RuntimeException thrown) { see(thrown); }
        attempt(() -> see(Broken.value)); attempt(() -> see(Broken.value)); attempt(() -> ((Object[]) new String[1])[0] = 1);
        attempt(() -> see((Shape) (Object) "s")); attempt(() -> see(new int[-1])); attempt(() -> new Object().notify());
        attempt(() -> see(((int[]) null).length)); attempt(() -> see("a".charAt(1))); attempt(() -> Long.parseLong("9223372036854775808"));
        long[][] grid = new long[2][3]; grid[1][2] += 7; see(Arrays.toString(grid[1].clone())); see(grid instanceof Object[]);
        Function<Integer, Long> widen = Library::twice; Supplier<List<Integer>> make = ArrayList::new; ToIntFunction<String> length = String::length;
        see(widen.apply(21) + length.applyAsInt("abc")); see(Integer.valueOf(127) == Integer.valueOf(127)); see(Integer.valueOf(128) == Integer.valueOf(128));
        see("" + 1e7 + 1e-3 + 0.1f + -0.0 + 1.0 / 0 + 123456.789 + 'c' + (byte) 200 + Long.MIN_VALUE + null); see(String.format("%d%% %s%n", 5, "é"));
        see(" Hello ".trim().toUpperCase().substring(1, 4) + "abc".compareTo("abd") + "banana".indexOf("na") + new StringBuilder("a").append(1).append(2.0));
        see(Math.floorMod(-7, 3) + " " + Math.round(-2.5) + Math.max(-0.0, 0.0) + Math.min(Float.NaN, 1) + Math.sqrt(2) + Integer.toHexString(-2));
        Random random = new Random(42); see(random.nextInt(10) + " " + random.nextInt(16) + random.nextBoolean() + random.nextInt());
        List<Integer> list = make.get(); for (int i = 0; i < 9; i++) list.add(i * 5 % 9);
        list.remove(1); list.remove((Integer) 2); list.add(2, 50); list.removeIf(n -> n == 7); see(list); list.sort(null); see(list + " " + list.hashCode());
        attempt(() -> { for (int n : list) list.add(n); }); attempt(() -> list.get(99)); attempt(() -> List.of(1).add(2)); see(List.of(1, 2).equals(Arrays.asList(1, 2)));
        Deque<String> deque = new ArrayDeque<>(); deque.push("a"); deque.addLast("b"); deque.push("c"); see(deque.pop() + deque.peekLast() + deque);
        Map<String, Integer> map = new HashMap<>(); for (int i = 0; i < 40; i++) map.merge("k" + i * 7 % 23, i, Integer::sum);
        map.remove("k3"); see(map); for (Map.Entry<String, Integer> entry : map.entrySet()) if (entry.getValue() > 50) see(entry.getKey());
        Set<Integer> set = new HashSet<>(); see(set.add(17) + " " + set.add(17) + set.add(1) + set.add(-4) + set);
        AtomicLong counter = new AtomicLong(5); see(counter.getAndAdd(3) + " " + counter.compareAndSet(7, 1) + counter.updateAndGet(n -> n * n));
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(1); see(queue.offer(1) + " " + queue.offer(2) + queue.take() + queue.poll());
        ReentrantLock lock = new ReentrantLock(); lock.lock(); see(lock.tryLock() + " " + lock.getHoldCount()); attempt(() -> new ReentrantLock().unlock());
        Thread.currentThread().interrupt(); attempt(() -> Thread.sleep(1)); see(Thread.interrupted() + Thread.currentThread().getName());
        ThreadLocal<Integer> local = ThreadLocal.withInitial(() -> 3); local.set(local.get() + 1); see(local.get());
        ExecutorService pool = Executors.newSingleThreadExecutor(); see(pool.submit(() -> 6 * 7).get()); attempt(() -> pool.submit(() -> 1 / (3 - depth(3))).get());
        pool.shutdown(); attempt(() -> pool.execute(() -> {}));
    }

    static long twice(long value) { return 2 * value; }
}
