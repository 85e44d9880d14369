// Atomic variables, concurrent collections and executors.
package quod.model;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.*;

class AtomicBoolean implements Atomic {
    private boolean value;

    AtomicBoolean() {}
    AtomicBoolean(boolean first) { value = first; }
    boolean get() { Model.step(this); return value; }
    void set(boolean next) { getAndSet(next); }
    void lazySet(boolean next) { getAndSet(next); }
    boolean getAndSet(boolean next) { boolean old = get(); value = next; return old; }
    boolean compareAndSet(boolean expected, boolean next) { return compareAndExchange(expected, next) == expected; }
    boolean compareAndExchange(boolean expected, boolean next) { boolean old = get(); value = old == expected ? next : old; return old; }
    public String toString() { return "" + get(); }
}

class AtomicInteger extends Number_ implements Atomic {
    private int value;

    AtomicInteger() {}
    AtomicInteger(int first) { value = first; }
    int get() { Model.step(this); return value; }
    void set(int next) { getAndSet(next); }
    void lazySet(int next) { getAndSet(next); }
    int getAndSet(int next) { int old = get(); value = next; return old; }
    boolean compareAndSet(int expected, int next) { return compareAndExchange(expected, next) == expected; }
    int compareAndExchange(int expected, int next) { int old = get(); value = old == expected ? next : old; return old; }
    public String toString() { return "" + get(); }
    int getAndUpdate(IntUnaryOperator change) { for (;;) { int old = get(); if (compareAndSet(old, change.applyAsInt(old))) return old; } }
    int updateAndGet(IntUnaryOperator change) { for (;;) { int old = get(), next = change.applyAsInt(old); if (compareAndSet(old, next)) return next; } }
    int addAndGet(int more) { Model.step(this); return value += more; }
    int getAndAdd(int more) { return addAndGet(more) - more; }
    int incrementAndGet() { return addAndGet(1); }
    int decrementAndGet() { return addAndGet(-1); }
    int getAndIncrement() { return getAndAdd(1); }
    int getAndDecrement() { return getAndAdd(-1); }
    int intValue() { return (int) get(); }
    long longValue() { return get(); }
}

class AtomicLong extends Number_ implements Atomic {
    private long value;

    AtomicLong() {}
    AtomicLong(long first) { value = first; }
    long get() { Model.step(this); return value; }
    void set(long next) { getAndSet(next); }
    void lazySet(long next) { getAndSet(next); }
    long getAndSet(long next) { long old = get(); value = next; return old; }
    boolean compareAndSet(long expected, long next) { return compareAndExchange(expected, next) == expected; }
    long compareAndExchange(long expected, long next) { long old = get(); value = old == expected ? next : old; return old; }
    public String toString() { return "" + get(); }
    long getAndUpdate(LongUnaryOperator change) { for (;;) { long old = get(); if (compareAndSet(old, change.applyAsLong(old))) return old; } }
    long updateAndGet(LongUnaryOperator change) { for (;;) { long old = get(), next = change.applyAsLong(old); if (compareAndSet(old, next)) return next; } }
    long addAndGet(long more) { Model.step(this); return value += more; }
    long getAndAdd(long more) { return addAndGet(more) - more; }
    long incrementAndGet() { return addAndGet(1); }
    long decrementAndGet() { return addAndGet(-1); }
    long getAndIncrement() { return getAndAdd(1); }
    long getAndDecrement() { return getAndAdd(-1); }
    int intValue() { return (int) get(); }
    long longValue() { return get(); }
}

class AtomicReference implements Atomic {
    private Object value;

    AtomicReference() {}
    AtomicReference(Object first) { value = first; }
    Object get() { Model.step(this); return value; }
    void set(Object next) { getAndSet(next); }
    void lazySet(Object next) { getAndSet(next); }
    Object getAndSet(Object next) { Object old = get(); value = next; return old; }
    boolean compareAndSet(Object expected, Object next) { return compareAndExchange(expected, next) == expected; }
    Object compareAndExchange(Object expected, Object next) { Object old = get(); value = old == expected ? next : old; return old; }
    public String toString() { return "" + get(); }
    Object getAndUpdate(UnaryOperator<Object> change) { for (;;) { Object old = get(); if (compareAndSet(old, change.apply(old))) return old; } }
    Object updateAndGet(UnaryOperator<Object> change) { for (;;) { Object old = get(), next = change.apply(old); if (compareAndSet(old, next)) return next; } }
}

class AtomicIntegerArray implements Atomic {
    private final int[] values;

    AtomicIntegerArray(int length) { values = new int[length]; }
    int length() { return values.length; }
    int get(int index) { return addAndGet(index, 0); }
    void set(int index, int next) { Model.step(this); values[index] = next; }
    int addAndGet(int index, int more) { Model.step(this); return values[index] += more; }
    int incrementAndGet(int index) { return addAndGet(index, 1); }
    int getAndIncrement(int index) { return addAndGet(index, 1) - 1; }
    public native String toString();

    boolean compareAndSet(int index, int expected, int next) {
        if (get(index) != expected) return false;
        values[index] = next;
        return true;
    }
}

interface ConcurrentMap extends Map {}

class ConcurrentHashMap implements ConcurrentMap, Atomic {
    private final HashMap map = new HashMap();

    int size() { synchronized (map) { return map.size(); } }
    boolean isEmpty() { synchronized (map) { return map.isEmpty(); } }
    void clear() { synchronized (map) { map.clear(); } }
    boolean containsKey(Object key) { synchronized (map) { return map.containsKey(Objects.requireNonNull(key)); } }
    Object get(Object key) { synchronized (map) { return map.get(Objects.requireNonNull(key)); } }
    Object getOrDefault(Object key, Object otherwise) { synchronized (map) { return map.getOrDefault(Objects.requireNonNull(key), otherwise); } }
    Object put(Object key, Object value) { synchronized (map) { return map.put(Objects.requireNonNull(key), Objects.requireNonNull(value)); } }
    Object putIfAbsent(Object key, Object value) { synchronized (map) { return map.putIfAbsent(Objects.requireNonNull(key), Objects.requireNonNull(value)); } }
    Object remove(Object key) { synchronized (map) { return map.remove(Objects.requireNonNull(key)); } }
    Object compute(Object key, BiFunction<Object, Object, Object> change) { synchronized (map) { return map.compute(Objects.requireNonNull(key), change); } }
    Object computeIfAbsent(Object key, Function<Object, Object> make) { synchronized (map) { return map.computeIfAbsent(Objects.requireNonNull(key), make); } }
    Object merge(Object key, Object value, BiFunction<Object, Object, Object> join) { synchronized (map) { return map.merge(Objects.requireNonNull(key), Objects.requireNonNull(value), join); } }
    public String toString() { synchronized (map) { return map.toString(); } }
    public native boolean equals(Object other);
    public native int hashCode();
}

/** Its level is the number of its elements. */
abstract class Channel extends Gate implements Queue {
    final Gate room = new Gate();
    private final ArrayDeque elements = new ArrayDeque();

    Channel(int capacity) {
        if (capacity <= 0) throw new IllegalArgumentException();
        room.level = capacity;
    }

    final boolean append$(Object element) {
        if (room.level == 0) return false;
        elements.add(element);
        room.level--;
        level++;
        return true;
    }

    final Object shift$() {
        if (level == 0) return null;
        room.level++;
        level--;
        return elements.poll();
    }

    public int size() { Model.step(this); return level; }
    boolean offer(Object element) { Objects.requireNonNull(element); Model.step(this); return append$(element); }
    Object poll() { Model.step(this); return shift$(); }
    Object peek() { Model.step(this); return elements.peek(); }
    public native java.util.Iterator<Object> iterator();
    public String toString() { Model.step(this); return elements.toString(); }

    public boolean add(Object element) {
        if (!offer(element)) throw new IllegalStateException("Queue full");
        return true;
    }
}

class ConcurrentLinkedQueue extends Channel {
    ConcurrentLinkedQueue() { super(Integer.MAX_VALUE); }
}

interface BlockingQueue extends Queue {}

abstract class Blocking extends Channel implements BlockingQueue {
    Blocking(int capacity) { super(capacity); }
    void put(Object element) throws InterruptedException { await(room, 1, false); append$(element); }
    Object take() throws InterruptedException { await(this, 1, false); return shift$(); }
    boolean offer(Object element, long time, TimeUnit unit) throws InterruptedException { await(room, 1, true); return append$(element); }
    Object poll(long time, TimeUnit unit) throws InterruptedException { await(this, 1, true); return shift$(); }
    int remainingCapacity() { Model.step(this); return room.level; }
}

class ArrayBlockingQueue extends Blocking {
    ArrayBlockingQueue(int capacity) { super(capacity); }
    ArrayBlockingQueue(int capacity, boolean isFair) { super(capacity); }
}

class LinkedBlockingQueue extends Blocking {
    LinkedBlockingQueue() { super(Integer.MAX_VALUE); }
    LinkedBlockingQueue(int capacity) { super(capacity); }
}

interface Future {}

/** Its level is 1 once it is done. */
class FutureTask extends Gate implements Future, Runnable {
    private Callable<?> task;
    private Object result;
    private Throwable failure;

    FutureTask(Callable<?> task) { this.task = task; }
    boolean isDone() { Model.step(this); return level > 0; }

    public void run() {
        Model.step(this);
        Callable<?> own = task;
        if (own == null) return;
        task = null;
        try {
            result = own.call();
        } catch (Throwable thrown) {
            failure = thrown;
        }
        Model.step(this);
        level = 1;
    }

    Object get() throws InterruptedException, ExecutionException {
        await(this, 1, false);
        return outcome();
    }

    Object get(long time, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (!await(this, 1, true)) throw new TimeoutException();
        return outcome();
    }

    private Object outcome() throws ExecutionException {
        if (failure != null) throw new ExecutionException(failure);
        return result;
    }
}

interface ExecutorService extends java.util.concurrent.Executor {}

/** Its level is 1 while a worker has something to do, which may be to stop. */
final class ThreadPoolExecutor extends Gate implements ExecutorService {
    private final ArrayDeque tasks = new ArrayDeque();
    /** Its level is minus the number of workers, less one until the shutdown. */
    private final Gate end = new Gate();
    /** Zero if each task gets a thread of its own. */
    private final int size;
    private boolean isShutdown;

    ThreadPoolExecutor(int size) { this.size = size; end.level = -1; }
    Future submit(Runnable task) { return submit(() -> { task.run(); return null; }); }
    boolean isShutdown() { Model.step(this); return isShutdown; }
    boolean isTerminated() { Model.step(this); return end.level == 0; }
    boolean awaitTermination(long time, TimeUnit unit) throws InterruptedException { return await(end, 0, true); }

    Future submit(Callable<?> task) {
        FutureTask future = new FutureTask(task);
        execute(future);
        return future;
    }

    public void execute(Runnable task) {
        if (isShutdown()) throw new RejectedExecutionException();
        if (size == 0 || -end.level <= size) {
            end.level--;
            new Thread(() -> work(task)).start();
        } else {
            tasks.add(task);
            level = 1;
        }
    }

    void shutdown() {
        if (!isShutdown()) end.level++;
        isShutdown = true;
        level = 1;
    }

    private void work(Runnable first) {
        for (Runnable task = first; task != null; task = (Runnable) tasks.poll()) {
            if (tasks.isEmpty() && !isShutdown) level = 0;
            try {
                task.run();
            } catch (Throwable uncaught) {
                Model.fail(uncaught);
            }
            Model.when(this, size == 0 ? 0 : 1, false);
        }
        end.level++;
    }
}

final class Executors {
    static ExecutorService newSingleThreadExecutor() { return new ThreadPoolExecutor(1); }
    static ExecutorService newCachedThreadPool() { return new ThreadPoolExecutor(0); }

    static ExecutorService newFixedThreadPool(int size) {
        if (size <= 0) throw new IllegalArgumentException();
        return new ThreadPoolExecutor(size);
    }
}
